#include "runtime/host/cuda/transfer.h"

#include <llvm/Support/Parallel.h>

namespace npu::runtime {
namespace {

constexpr size_t kPieceBytes = size_t{16} << 20;
constexpr size_t kBytesPerTask = size_t{1} << 20;

// Piece `index` of `bytes`. The last may be short.
template <typename Byte>
std::span<Byte> piece(std::span<Byte> bytes, size_t index, size_t size = kPieceBytes) {
  return bytes.subspan(index * size, std::min(size, bytes.size() - index * size));
}

// One core copies more slowly than the bus.
void copy_in_parallel(uint8_t* to, ByteSpan from) {
  llvm::parallelFor(0, ceil_div(from.size(), kBytesPerTask), [&](size_t i) {
    const ByteSpan part = piece(from, i, kBytesPerTask);
    std::memcpy(to + i * kBytesPerTask, part.data(), part.size());
  });
}

}  // namespace

uint8_t* Transfer::Stage::buffer() {
  if (!pinned) pinned = allocate_pinned(kPieceBytes);
  return address(pinned);
}

void Transfer::upload(uint8_t* to, ByteSpan from) {
  if (from.size() <= kPieceBytes) return copy_directly(to, from.data(), from.size());
  for (int64_t i = 0; i < ceil_div(from.size(), kPieceBytes); ++i) {
    Stage& stage = stages_[i % 2];
    stage.stream.wait();
    copy_in_parallel(stage.buffer(), piece(from, i));
    stage.stream.copy(to + i * kPieceBytes, stage.buffer(), piece(from, i).size());
  }
  for (Stage& stage : stages_) stage.stream.wait();
}

void Transfer::download(std::span<uint8_t> to, const uint8_t* from) {
  if (to.size() <= kPieceBytes) return copy_directly(to.data(), from, to.size());
  const auto request = [&](int64_t i) {
    stages_[i % 2].stream.copy(stages_[i % 2].buffer(), from + i * kPieceBytes, piece(to, i).size());
  };
  request(0);
  for (int64_t i = 0, count = ceil_div(to.size(), kPieceBytes); i < count; ++i) {
    if (i + 1 < count) request(i + 1);
    stages_[i % 2].stream.wait();
    copy_in_parallel(piece(to, i).data(), {stages_[i % 2].buffer(), piece(to, i).size()});
  }
}

void Transfer::copy_directly(void* to, const void* from, int64_t bytes) {
  stages_[0].stream.copy(to, from, bytes);
  stages_[0].stream.wait();
}

}  // namespace npu::runtime
