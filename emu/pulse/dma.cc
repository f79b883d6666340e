// The load and store engines. A transfer of no bytes touches nothing, so its addresses do not matter.
#include <cstring>

#include "emu/kernels/kernels.h"
#include "emu/pulse/units.h"

namespace npu::pulse {
namespace {

using isa::StridedRange;

StridedRange destination_of(const auto& op) {
  return {op.bytes, {{{op.rows, op.dst_stride}, {op.planes, op.dst_plane_stride}, {op.blocks, op.dst_block_stride}}}};
}

StridedRange source_of(const auto& op) {
  return {op.bytes, {{{op.rows, op.src_stride}, {op.planes, op.src_plane_stride}, {op.blocks, op.src_block_stride}}}};
}

// Calls `visit` with the offset of each plane on both sides, in order.
void for_each_plane(const StridedRange& to, const StridedRange& from, const auto& visit) {
  for (int64_t block = 0; block < to.repeats[2].count; ++block) {
    for (int64_t plane = 0; plane < to.repeats[1].count; ++plane) {
      const auto offset_in = [&](const StridedRange& side) {
        return block * side.repeats[2].stride + plane * side.repeats[1].stride;
      };
      visit(offset_in(to), offset_in(from));
    }
  }
}

void copy(Machine& m, const Request& to, const Request& from) {
  if (to.range.empty()) return;
  uint8_t* dst = m.memory.write(to);
  const uint8_t* src = m.memory.read(from);
  for_each_plane(to.range, from.range, [&](int64_t dst_offset, int64_t src_offset) {
    emu::kernels().copy(dst + dst_offset, to.range.repeats[0].stride, src + src_offset, from.range.repeats[0],
                        to.range.bytes);
  });
}

void fill(Machine& m, const Request& to, uint32_t pattern) {
  if (to.range.empty()) return;
  uint8_t* dst = m.memory.write(to);
  const int64_t tail = to.range.bytes % sizeof pattern;
  const int64_t body = to.range.bytes - tail;
  const Repeat rows = to.range.repeats[0];
  for_each_plane(to.range, to.range, [&](int64_t offset, int64_t /*same*/) {
    for (int64_t row = 0; row < rows.count; ++row) {
      uint8_t* run = dst + offset + row * rows.stride;
      for (int64_t i = 0; i < body; i += sizeof pattern) store(run + i, pattern);
      std::memcpy(run + body, &pattern, tail);
    }
  });
}

}  // namespace

void execute(Machine& m, const DMA_LOAD& op) {
  copy(m, {kOnChip, op.dst, destination_of(op)}, {kGlobal, op.src, source_of(op)});
}

void execute(Machine& m, const DMA_STORE& op) {
  copy(m, {kGlobal, op.dst, destination_of(op)}, {kOnChip, op.src, source_of(op)});
}

void execute(Machine& m, const DMA_LOAD_FILL& op) { fill(m, {kOnChip, op.dst, destination_of(op)}, op.pattern); }

void execute(Machine& m, const DMA_STORE_FILL& op) { fill(m, {kGlobal, op.dst, destination_of(op)}, op.pattern); }

}  // namespace npu::pulse
