// Convolutions and fully connected layers: a contraction to 32 bits, then maps for the bias, the rescale and the
// activation.
#include "codegen/lower/old_builder.h"
#include "support/base/diagnostic.h"

namespace npu::lower {
namespace {

Shape per_channel(const Shape& image) { return {1, 1, 1, image[3]}; }

ir::View add_bias(OldBuilder& builder, const ir::View& sums, ir::TensorId bias) {
  ir::Operator op = start_map(sums);
  const ir::NodeId sum = op.expression.result();
  op.expression.apply(ir::Opcode::Add, sum, read_side(op, {bias, per_channel(sums.shape)}));
  return builder.step("biased", ElementType::I32, std::move(op));
}

ir::NodeId rescale_channels(OldBuilder& builder, ir::Operator& op, ir::NodeId x,
                            std::span<const Multiplier> multipliers) {
  if (multipliers.size() == 1) return rescale(op, x, multipliers[0]);
  std::vector<int32_t> significands;
  std::vector<int32_t> shifts;
  for (const Multiplier& multiplier : multipliers) {
    significands.push_back(multiplier.significand);
    shifts.push_back(multiplier.shift);
  }
  const Shape shape = per_channel(op.shape);
  const ir::NodeId significand =
      read_side(op, builder.constant("multipliers", {ElementType::I32, shape}, significands));
  const ir::NodeId shift = read_side(op, builder.constant("shifts", {ElementType::I8, shape}, shifts));
  return op.expression.apply(ir::Opcode::Rescale, x, significand, shift);
}

// Everything after the contraction, up to the activation.
ir::Operator requantize(OldBuilder& builder, ir::Operator contraction, const Filters& filters, Quantization from,
                        Quantization to) {
  ir::View sums = builder.step("sums", ElementType::I32, std::move(contraction));
  if (filters.bias) sums = add_bias(builder, sums, *filters.bias);

  std::vector<Multiplier> multipliers;
  multipliers.reserve(filters.scales.size());
  for (const double scale : filters.scales) multipliers.push_back(quantize_multiplier(from.scale * scale / to.scale));
  ir::Operator op = start_map(sums);
  const ir::NodeId scaled = rescale_channels(builder, op, op.expression.result(), multipliers);
  apply_constant(op, ir::Opcode::Add, scaled, to.zero_point);
  return op;
}

ir::Operator contract(const ir::Graph& graph, const ir::View& input, const ir::View& weights, const Filters& filters,
                      const Window& window) {
  Shape shape = slide_over(input.shape, window);
  const int64_t count = shape[3] = weights.shape[0];
  if (input.shape[3] % weights.shape[3] != 0) {
    fail("its input has {} channels, but each filter reads {}", input.shape[3], weights.shape[3]);
  }
  if (filters.scales.size() != 1 && std::ssize(filters.scales) != count) {
    fail("it has {} filters, but {} scales for them", count, filters.scales.size());
  }
  if (filters.bias && element_count(graph[*filters.bias].type.shape) != count) {
    fail("it has {} filters, but its bias is {}", count, to_string(graph[*filters.bias].type));
  }
  return start_core(ir::Contraction{.input = input,
                                    .weights = weights,
                                    .rows = window.rows.slide,
                                    .columns = window.columns.slide,
                                    .groups = input.shape[3] / weights.shape[3],
                                    .input_zero = graph[input.tensor].quantization.value().zero_point,
                                    .weight_zero = filters.zero_point},
                    shape);
}

// From [1, height, width, filters] to [filters, height, width, 1].
ir::Tensor move_filters_first(ir::Tensor weights) {
  const Shape shape = weights.type.shape;
  const int64_t taps = shape[1] * shape[2];
  Bytes moved(weights.constant->size());
  for (int64_t i = 0; i < std::ssize(moved); ++i) moved[i] = (*weights.constant)[i % taps * shape[3] + i / taps];
  weights.type.shape = {shape[3], shape[1], shape[2], 1};
  weights.constant = std::make_shared<Bytes>(std::move(moved));
  return weights;
}

}  // namespace

ir::TensorId convolution(ir::Graph& graph, ir::TensorId input, const Filters& filters, const Window& window,
                         const Result& result) {
  const ir::View weights = whole(graph, filters.weights);
  if (weights.shape.size() != 4)
    fail("its weights are {}, not [filters, height, width, channels]", to_string(weights.shape));
  const ir::Operator contraction = contract(graph, whole(graph, input), weights, filters, window);
  const Quantization from = *graph[input].quantization;
  OldBuilder builder(graph, result);
  return builder.finish(requantize(builder, contraction, filters, from, result.quantization), contraction.shape);
}

ir::TensorId depthwise_convolution(ir::Graph& graph, ir::TensorId input, const Filters& filters, const Window& window,
                                   const Result& result) {
  const Shape& shape = graph[filters.weights].type.shape;
  if (shape.size() != 4 || shape[0] != 1) fail("its weights are {}, not [1, height, width, filters]", to_string(shape));
  Filters moved = filters;
  moved.weights = graph.add(move_filters_first(graph[filters.weights]));
  return convolution(graph, input, moved, window, result);
}

ir::TensorId fully_connected(ir::Graph& graph, ir::TensorId input, const Filters& filters, const Shape& shape,
                             const Result& result) {
  const Shape& matrix = graph[filters.weights].type.shape;
  if (matrix.size() != 2) fail("its weights are {}, not [filters, depth]", to_string(matrix));
  const int64_t count = matrix[0];
  const int64_t depth = matrix[1];
  const int64_t rows = element_count(shape) / count;
  if (shape.empty() || shape.back() != count || element_count(graph[input].type.shape) != rows * depth) {
    fail("weights of {} cannot turn {} into {}", to_string(matrix), to_string(graph[input].type.shape),
         to_string(shape));
  }
  const ir::Operator contraction =
      contract(graph, {input, {1, 1, rows, depth}}, {filters.weights, {count, 1, 1, depth}}, filters, {});
  const Quantization from = *graph[input].quantization;
  OldBuilder builder(graph, result);
  return builder.finish(requantize(builder, contraction, filters, from, result.quantization), shape);
}

}  // namespace npu::lower
