// The matrix engine. An instruction's weights are decoded and packed once; its activations then go through the kernels
// in blocks of rows that stay in the host's first cache.
#include <memory>
#include <vector>

#include "emu/machine/fault.h"
#include "emu/pulse/image.h"
#include "emu/pulse/kernels/kernels.h"

namespace npu::pulse {
namespace {

// Only rows that overlap one another can make more weights than a scratchpad holds.
constexpr int64_t kMaxWeights = int64_t{1} << 27;

constexpr int64_t kBlockBytes = 16 << 10;

// Memory for the kernels, which is not cleared. It is aligned here, because an allocator is slow at that.
template <typename T>
class Buffer {
 public:
  explicit Buffer(int64_t count) : bytes_(std::make_unique_for_overwrite<uint8_t[]>(count * sizeof(T) + kLineBytes)) {}

  T* data() const {
    return reinterpret_cast<T*>(bytes_.get() + -reinterpret_cast<uintptr_t>(bytes_.get()) % kLineBytes);
  }

 private:
  static constexpr size_t kLineBytes = 64;

  std::unique_ptr<uint8_t[]> bytes_;
};

Encoding input_encoding(const auto& op) { return {op.type, static_cast<int32_t>(op.zero)}; }
Encoding weight_encoding(const auto& op) { return {op.weight_type, static_cast<int32_t>(op.weight_zero)}; }

const uint8_t* read_rows(Machine& m, int64_t address, Type type, int64_t length, Repeat rows = {}) {
  return m.memory.read({kScratchpad, address, {length * size_of(type), {rows}}, size_of(type)});
}

// The destination: rows of sums, each written or added to.
class Sums {
 public:
  Sums(Machine& m, const auto& op, int64_t rows, int64_t columns)
      : layout_{static_cast<Type>(formulas::sum_type(static_cast<int>(op.type))),
                columns,
                {rows, op.dst_stride},
                round_up(columns, kVectorLanes)} {
    const int64_t size = size_of(type());
    const Request request{kAccumulator, op.dst, {columns * size, {layout_.rows}}, size};
    dst_ = m.memory.write(request);
    if (op.accumulate != 0) earlier_ = m.memory.read(request);
  }

  Type type() const { return layout_.type; }
  int64_t columns() const { return layout_.length; }
  int64_t padded_columns() const { return layout_.pitch; }

  // How many rows to take at once, if each needs so much memory besides its sums.
  int64_t block_rows(int64_t other_bytes) const {
    const int64_t rows = kBlockBytes / (other_bytes + row_bytes());
    return round_up(std::clamp<int64_t>(rows, 1, layout_.rows.count), kTileRows);
  }

  // Calls `add_to(first_row, rows, sums)` for each block.
  void make(int64_t rows_at_once, const auto& add_to) const {
    const Buffer<uint8_t> sums(rows_at_once * row_bytes());
    RowLayout block = layout_;
    for (int64_t row = 0; row < layout_.rows.count; row += rows_at_once) {
      block.rows.count = std::min(rows_at_once, layout_.rows.count - row);
      std::memset(sums.data(), 0, rows_at_once * row_bytes());
      if (earlier_ != nullptr) kernels().load(earlier_ + row * block.rows.stride, block, sums.data());
      add_to(row, block.rows.count, sums.data());
      kernels().store(dst_ + row * block.rows.stride, block, sums.data());
    }
  }

 private:
  int64_t row_bytes() const { return layout_.pitch * size_of(type()); }

  RowLayout layout_;
  uint8_t* dst_ = nullptr;
  const uint8_t* earlier_ = nullptr;
};

// Multiplies patches of `taps` x `channels` activations by a filter for each column of the sums.
class Multiplier {
 public:
  Multiplier(const Sums& sums, int64_t taps, int64_t channels)
      : sums_(sums),
        taps_(taps),
        channels_(channels),
        steps_(ceil_div(taps * channels, sums.type() == Type::F32 ? 1 : 2)),
        pitch_(round_up(steps_, kVectorLanes) + kVectorLanes),
        weights_(round_up(steps_, 4) * sums.padded_columns()) {}

  void set_weights(const uint8_t* filters, int64_t filter_stride, Encoding encoding) {
    const Buffer<Quad> decoded(kVectorLanes * pitch_);
    std::array<const uint8_t*, kVectorLanes> starts{};
    for (int64_t first = 0; first < sums_.columns(); first += kVectorLanes) {
      for (int64_t i = 0; i < kVectorLanes; ++i)
        starts[i] = first + i < sums_.columns() ? filters + (first + i) * filter_stride : nullptr;
      kernels().decode({starts.data(), kVectorLanes, 1, taps_ * channels_, encoding}, decoded.data(), pitch_);
      kernels().transpose(decoded.data(), pitch_, round_up(steps_, 4), weights_.data() + first, sums_.padded_columns());
    }
  }

  // `locate_taps(first_row, rows, starts)` says where the patches are.
  void multiply(Encoding encoding, const auto& locate_taps) const {
    const int64_t rows_at_once = sums_.block_rows(steps_ * sizeof(Quad) + taps_ * sizeof(void*));
    const Buffer<const uint8_t*> starts(rows_at_once * taps_);
    const Buffer<Quad> inputs(rows_at_once * pitch_);
    sums_.make(rows_at_once, [&](int64_t first, int64_t rows, void* sums) {
      const int64_t padded_rows = round_up(rows, kTileRows);
      locate_taps(first, rows, starts.data());
      std::fill(starts.data() + rows * taps_, starts.data() + padded_rows * taps_, nullptr);
      kernels().decode({starts.data(), padded_rows, taps_, channels_, encoding}, inputs.data(), pitch_);
      kernels().add_products({inputs.data(), weights_.data(), rows, steps_, pitch_, sums_.padded_columns()},
                             sums_.type(), sums);
    });
  }

 private:
  const Sums& sums_;
  int64_t taps_;
  int64_t channels_;
  int64_t steps_;
  int64_t pitch_;  // Of decoded rows, with room for the vector that the kernel may write past each.
  Buffer<Quad> weights_;
};

// From rows of `op.n` weights to rows of `op.k`.
Bytes transpose_weights(const uint8_t* stored, const MATMUL& op) {
  Bytes filters(op.k * op.n * size_of(op.weight_type));
  with_element_type(op.weight_type, [&]<typename Element>(Element) {
    for (int64_t k = 0; k < op.k; ++k) {
      for (int64_t n = 0; n < op.n; ++n)
        store(&filters[(n * op.k + k) * sizeof(Element)],
              load<Element>(stored + k * op.weight_stride + n * sizeof(Element)));
    }
  });
  return filters;
}

}  // namespace

void execute(Machine& m, const MATMUL& op) {
  if (op.k * op.n > kMaxWeights) {
    emu::trap(m.memory.instruction(), "has {} weights; the emulator's limit is {}", op.k * op.n, kMaxWeights);
  }
  const Sums dst(m, op, op.m, op.n);
  const uint8_t* src = read_rows(m, op.src, op.type, op.k, {op.m, op.src_stride});
  Multiplier array(dst, 1, op.k);
  if (op.transposed != 0) {
    const uint8_t* weights = read_rows(m, op.weights, op.weight_type, op.k, {op.n, op.weight_stride});
    array.set_weights(weights, op.weight_stride, weight_encoding(op));
  } else {
    const uint8_t* weights = read_rows(m, op.weights, op.weight_type, op.n, {op.k, op.weight_stride});
    array.set_weights(transpose_weights(weights, op).data(), op.k * size_of(op.weight_type), weight_encoding(op));
  }
  array.multiply(input_encoding(op), [&](int64_t first, int64_t rows, const uint8_t** starts) {
    for (int64_t row = 0; row < rows; ++row) starts[row] = src + (first + row) * op.src_stride;
  });
}

void execute(Machine& m, const CONV2D& op) {
  const int64_t depth = op.taps * op.channels;
  const Sums dst(m, op, op.pixels, op.filters);
  const Image image(m, kScratchpad, size_of(op.type), op);
  const uint8_t* weights = read_rows(m, op.weights, op.weight_type, op.filters * depth);

  Multiplier array(dst, op.taps, op.channels);
  array.set_weights(weights, depth * size_of(op.weight_type), weight_encoding(op));
  array.multiply(input_encoding(op), [&](auto... arguments) { image.locate_taps(arguments...); });
}

void execute(Machine& m, const DWCONV2D& op) {
  const Sums dst(m, op, op.pixels, op.channels);
  const Image image(m, kScratchpad, size_of(op.type), op);
  const uint8_t* stored = read_rows(m, op.weights, op.weight_type, op.taps * op.channels);

  const int64_t columns = dst.padded_columns();
  std::vector<int32_t> weights(op.taps * columns);  // Or the bits of floats, whose zero point is 0.
  kernels().load(stored, {op.weight_type, op.channels, {op.taps, op.channels * size_of(op.weight_type)}, columns},
                 weights.data());
  for (int32_t& weight : weights) weight -= static_cast<int32_t>(op.weight_zero);

  const int64_t rows_at_once = dst.block_rows(op.taps * sizeof(void*));
  const Buffer<const uint8_t*> starts(rows_at_once * op.taps);
  dst.make(rows_at_once, [&](int64_t first, int64_t rows, void* sums) {
    image.locate_taps(first, rows, starts.data());
    kernels().add_depthwise({starts.data(), rows, op.taps, op.channels, input_encoding(op)}, weights.data(), columns,
                            sums);
  });
}

}  // namespace npu::pulse
