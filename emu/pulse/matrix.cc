// The matrix engine. Each instruction is a convolution.
#include "emu/kernels/convolution.h"
#include "emu/machine/fault.h"
#include "emu/pulse/image.h"

namespace npu::pulse {
namespace {

using emu::WeightOrder;

// Only rows that overlap one another can make more weights than a scratchpad holds.
constexpr int64_t kMaxWeights = int64_t{1} << 27;

struct Weights {
  const uint8_t* data;
  WeightOrder order;
  int64_t stride;
};

const uint8_t* read_rows(Machine& m, int64_t address, Type type, int64_t length, Repeat rows = {}) {
  return m.memory.read({kScratchpad, address, {length * size_of(type), {rows}}, size_of(type)});
}

// Rows that lie end to end.
Weights read_weights(Machine& m, const auto& op, WeightOrder order, int64_t rows, int64_t length) {
  return {read_rows(m, op.weights, op.weight_type, rows * length), order, length * size_of(op.weight_type)};
}

emu::Sums write_sums(Machine& m, const auto& op, int64_t rows, int64_t columns) {
  const auto type = static_cast<Type>(formulas::sum_type(static_cast<int>(op.type)));
  const Request request{kAccumulator, op.dst, {columns * size_of(type), {{{rows, op.dst_stride}}}}, size_of(type)};
  return {element_of(type), m.memory.write(request), op.accumulate != 0 ? m.memory.read(request) : nullptr,
          op.dst_stride};
}

void convolve(const auto& op, const emu::Sums& sums, const Image& image, int64_t channels, const Weights& weights,
              int64_t filters) {
  emu::convolve({.image = image,
                 .channels = channels,
                 .input_encoding = {element_of(op.type), static_cast<int32_t>(op.zero)},
                 .weights = weights.data,
                 .order = weights.order,
                 .weight_stride = weights.stride,
                 .filters = filters,
                 .weight_encoding = {element_of(op.weight_type), static_cast<int32_t>(op.weight_zero)},
                 .sums = sums});
}

}  // namespace

void execute(Machine& m, const MATMUL& op) {
  if (op.k * op.n > kMaxWeights) {
    emu::trap(m.memory.instruction(), "has {} weights; the emulator's limit is {}", op.k * op.n, kMaxWeights);
  }
  const emu::Sums sums = write_sums(m, op, op.m, op.n);
  const Image rows{read_rows(m, op.src, op.type, op.k, {op.m, op.src_stride}), {}, {op.m, op.src_stride, op.m}};
  const auto [stored_rows, length] = op.transposed != 0 ? std::pair(op.n, op.k) : std::pair(op.k, op.n);
  const Weights weights{read_rows(m, op.weights, op.weight_type, length, {stored_rows, op.weight_stride}),
                        op.transposed != 0 ? WeightOrder::ByFilter : WeightOrder::ByChannel, op.weight_stride};
  convolve(op, sums, rows, op.k, weights, op.n);
}

void execute(Machine& m, const CONV2D& op) {
  const emu::Sums sums = write_sums(m, op, op.pixels, op.filters);
  const Image image = read_image(m, kScratchpad, op);
  const Weights weights = read_weights(m, op, WeightOrder::ByFilter, op.filters, op.taps * op.channels);
  convolve(op, sums, image, op.channels, weights, op.filters);
}

void execute(Machine& m, const DWCONV2D& op) {
  const emu::Sums sums = write_sums(m, op, op.pixels, op.channels);
  const Image image = read_image(m, kScratchpad, op);
  const Weights weights = read_weights(m, op, WeightOrder::Depthwise, op.taps, op.channels);
  convolve(op, sums, image, op.channels, weights, op.channels);
}

}  // namespace npu::pulse
