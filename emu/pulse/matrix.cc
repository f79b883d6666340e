// The matrix engine. Its operands are decoded to the lane of their sums, and each sum takes its products in order.
#include <vector>

#include "emu/machine/fault.h"
#include "emu/pulse/elements.h"
#include "emu/pulse/image.h"

namespace npu::pulse {
namespace {

// Only rows that overlap one another can make more weights than a scratchpad holds.
constexpr int64_t kMaxWeights = int64_t{1} << 25;

Type sum_type(Type type) { return static_cast<Type>(formulas::sum_type(static_cast<int>(type))); }

I32 multiply_add(I32 a, I32 b, I32 sum) { return scalar::add(sum, a * b); }
I64 multiply_add(I64 a, I64 b, I64 sum) { return scalar::i64::add(sum, a * b); }
float multiply_add(float a, float b, float sum) { return scalar::f32::multiply_add(a, b, sum); }

// How stored elements become operands.
struct Encoding {
  Type type;
  int64_t zero;

  template <typename Value>
  void decode(const uint8_t* from, int64_t count, Value* to, int64_t to_step = 1) const {
    with_element_type(type, [&]<typename Element>(Element) {
      for (int64_t i = 0; i < count; ++i)
        to[i * to_step] =
            static_cast<Value>(widen(load<Element>(from + i * sizeof(Element)))) - static_cast<Value>(zero);
    });
  }
};

// The destination: rows of sums.
template <typename Value>
class Sums {
 public:
  Sums(Machine& m, const auto& op, int64_t rows, int64_t columns) : stride_(op.dst_stride), row_(columns) {
    const Request request{kAccumulator, op.dst, {columns * kBytes, {{{rows, op.dst_stride}}}}, kBytes};
    dst_ = m.memory.write(request);
    if (op.accumulate != 0) earlier_ = m.memory.read(request);
  }

  // `add_products` adds to the row of sums that it is given.
  void make(int64_t row, const auto& add_products) {
    std::ranges::fill(row_, 0);
    if (earlier_ != nullptr) std::memcpy(row_.data(), earlier_ + row * stride_, row_.size() * kBytes);
    add_products(std::span(row_));
    for (size_t i = 0; i < row_.size(); ++i) store(dst_ + row * stride_ + i * kBytes, narrow<Value>(row_[i]));
  }

 private:
  static constexpr int64_t kBytes = sizeof(Value);

  int64_t stride_;
  std::vector<Value> row_;
  uint8_t* dst_ = nullptr;
  const uint8_t* earlier_ = nullptr;
};

// `weights` are [depth][columns].
template <typename Value>
void multiply(const std::vector<Value>& activations, const std::vector<Value>& weights, std::span<Value> sums) {
  for (size_t k = 0; k < activations.size(); ++k) {
    const Value activation = activations[k];
    const Value* row = &weights[k * sums.size()];
    for (size_t i = 0; i < sums.size(); ++i) sums[i] = multiply_add(activation, row[i], sums[i]);
  }
}

const uint8_t* read_rows(Machine& m, int64_t address, Type type, int64_t length, isa::StridedRange::Repeat rows = {}) {
  return m.memory.read({kScratchpad, address, {length * size_of(type), {rows}}, size_of(type)});
}

// Each tap's channels, end to end.
template <typename Value>
void gather_patch(const Image& image, int64_t pixel, const auto& op, std::vector<Value>& patch) {
  std::ranges::fill(patch, 0);
  image.for_each_tap(pixel, [&](int64_t tap, const uint8_t* channels) {
    Encoding{op.type, op.zero}.decode(channels, op.channels, &patch[tap * op.channels]);
  });
}

}  // namespace

void execute(Machine& m, const MATMUL& op) {
  if (op.k * op.n > kMaxWeights) {
    emu::trap(m.memory.instruction(), "has {} weights; the emulator's limit is {}", op.k * op.n, kMaxWeights);
  }
  with_lane_type(sum_type(op.type), [&]<typename Value>(Value) {
    const bool is_transposed = op.transposed != 0;
    const int64_t stored_rows = is_transposed ? op.n : op.k;
    const int64_t length = is_transposed ? op.k : op.n;
    Sums<Value> dst(m, op, op.m, op.n);
    const uint8_t* src = read_rows(m, op.src, op.type, op.k, {op.m, op.src_stride});
    const uint8_t* stored = read_rows(m, op.weights, op.weight_type, length, {stored_rows, op.weight_stride});

    std::vector<Value> weights(op.k * op.n);
    for (int64_t row = 0; row < stored_rows; ++row) {
      Encoding{op.weight_type, op.weight_zero}.decode(stored + row * op.weight_stride, length,
                                                      &weights[is_transposed ? row : row * op.n],
                                                      is_transposed ? op.n : 1);
    }
    std::vector<Value> activations(op.k);
    for (int64_t row = 0; row < op.m; ++row) {
      Encoding{op.type, op.zero}.decode(src + row * op.src_stride, op.k, activations.data());
      dst.make(row, [&](std::span<Value> sums) { multiply(activations, weights, sums); });
    }
  });
}

void execute(Machine& m, const CONV2D& op) {
  with_lane_type(sum_type(op.type), [&]<typename Value>(Value) {
    const int64_t depth = op.taps * op.channels;
    Sums<Value> dst(m, op, op.pixels, op.filters);
    const Image image(m, kScratchpad, size_of(op.type), op);
    const uint8_t* stored = read_rows(m, op.weights, op.weight_type, op.filters * depth);

    std::vector<Value> weights(depth * op.filters);
    for (int64_t filter = 0; filter < op.filters; ++filter) {
      Encoding{op.weight_type, op.weight_zero}.decode(stored + filter * depth * size_of(op.weight_type), depth,
                                                      &weights[filter], op.filters);
    }
    std::vector<Value> patch(depth);
    for (int64_t pixel = 0; pixel < op.pixels; ++pixel) {
      gather_patch(image, pixel, op, patch);
      dst.make(pixel, [&](std::span<Value> sums) { multiply(patch, weights, sums); });
    }
  });
}

void execute(Machine& m, const DWCONV2D& op) {
  with_lane_type(sum_type(op.type), [&]<typename Value>(Value) {
    Sums<Value> dst(m, op, op.pixels, op.channels);
    const Image image(m, kScratchpad, size_of(op.type), op);
    const uint8_t* stored = read_rows(m, op.weights, op.weight_type, op.taps * op.channels);

    std::vector<Value> weights(op.taps * op.channels);
    Encoding{op.weight_type, op.weight_zero}.decode(stored, std::ssize(weights), weights.data());
    std::vector<Value> patch(weights.size());
    for (int64_t pixel = 0; pixel < op.pixels; ++pixel) {
      gather_patch(image, pixel, op, patch);
      dst.make(pixel, [&](std::span<Value> sums) {
        for (size_t tap = 0; tap < patch.size(); tap += sums.size()) {
          for (size_t c = 0; c < sums.size(); ++c) sums[c] = multiply_add(patch[tap + c], weights[tap + c], sums[c]);
        }
      });
    }
  });
}

}  // namespace npu::pulse
