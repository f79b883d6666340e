// Quantize and dequantize steps, and the operators that have them built in. Those are lowered as the steps around the
// float operator, so that a model gives the same graph in either form.
#include <algorithm>

#include "codegen/import/onnx/operators.h"
#include "codegen/import/onnx/operators/products.h"
#include "codegen/import/onnx/operators/reductions.h"
#include "codegen/import/onnx/tensors.h"
#include "codegen/lower/movement.h"
#include "codegen/lower/positions.h"
#include "codegen/lower/shapes.h"

namespace npu::onnx {
namespace {

constexpr ElementType kF32 = ElementType::F32;

// One number, or one for each position or each block along an axis of `shape`, made to broadcast to it.
Value spread(Builder& builder, const Value& numbers, const Shape& shape, int64_t axis, int64_t block) {
  if (element_count(numbers.shape) == 1) return numbers;
  const int along = lower::resolve_axis(axis, shape.size());
  if (block > 0) {
    lower::expect_listable(shape[along]);
    Shape blocks = axes_between(0, shape[along]);
    for (int64_t& position : blocks) position /= block;
    return plain(lower::pick(builder, elements(builder, numbers), along, blocks));
  }
  if (numbers.rank() != 1) return numbers;
  Shape extents(shape.size(), 1);
  extents[along] = numbers.shape[0];
  return reshaped(builder, numbers, extents);
}

// The scale is input `first` and the zero point the next. Without one, the integers are of `type`.
Grid read_grid(Node& node, size_t first, ElementType type, const Shape& shape, int64_t axis) {
  const Value zero = node.has_input(first + 1) ? node.input(first + 1) : plain(node.builder.integer(type, 0));
  const int64_t block = node.integer("block_size", 0);
  return {spread(node.builder, node.input(first), shape, axis, block), spread(node.builder, zero, shape, axis, block)};
}

// Input `index`, with the two after it as its grid.
Value dequantized(Node& node, size_t index, int64_t axis = 1) {
  const Value& input = node.input(index);
  return dequantize(node.builder, input, read_grid(node, index + 1, node.input_type(index), input.shape, axis));
}

void expect_float_attribute(const Node& node, std::string_view attribute) {
  const int64_t type = node.integer(attribute, 0);
  if (type != 0 && find_type(type) != kF32) throw Unsupported(format("with {} {}", attribute, type_name(type)));
}

Value dequantize_linear(Node& node) {
  expect_float_attribute(node, "output_dtype");
  return dequantized(node, 0, node.integer("axis", 1));
}

// Quantizing the parts first lets them be joined as integers.
Value concatenate_quantized(Node& node, const std::vector<Value>& parts, const Grid& grid) {
  node.inputs.clear();
  for (const Value& part : parts) {
    if (!part.is_empty()) node.inputs.emplace_back(quantize(node.builder, part, grid));
  }
  const std::optional<Quantization> quantization = node.input(0).quantization;
  Value joined = find_operator("Concat").lower(node);
  joined.quantization = quantization;
  return joined;
}

Value quantize_linear(Node& node) {
  expect_float_attribute(node, "precision");
  const int64_t asked = node.integer("output_dtype", 0);
  const ElementType type = asked == 0 ? ElementType::U8 : supported_type(asked);
  const Grid grid = read_grid(node, 1, type, node.input(0).shape, node.integer("axis", 1));
  std::optional<Node> maker = node.private_maker({"Concat"});
  if (maker && element_count(grid.scale.shape) == 1 && element_count(grid.zero.shape) == 1) {
    return concatenate_quantized(*maker, maker->inputs_of_one_type(), grid);
  }
  return quantize(node.builder, node.input(0), grid);
}

// The grid spans the input and zero. An input of all zeros gets a scale of 1, as in ONNX Runtime.
Value dynamic_quantize(Node& node) {
  Builder& builder = node.builder;
  const Value input = decoded(builder, settled(builder, node.input(0)));
  const auto end = [&](ir::Reducer reducer) {
    const Value found = reshaped(builder, extreme(builder, input, natural_order(input.rank()), reducer), {});
    return map(builder, kF32, {found}, [&](Terms x) { return lower::apply(ir::opcode_of(reducer), x[0], 0); });
  };
  const Value low = end(ir::Reducer::Minimum);
  const Value scale = map(builder, kF32, {low, end(ir::Reducer::Maximum)},
                          [](Terms x) { return select(equal(x[0], x[1]), 1, (x[1] - x[0]) / 255); });
  const Value zero =
      map(builder, ElementType::U8, {low, scale}, [](Terms x) { return convert(-x[0] / x[1], ir::Lane::I32); });
  node.later_outputs = {scale, zero};
  return quantize(builder, input, {scale, zero});
}

// Replaces the node's inputs, runs `lower`, and quantizes its result to the grid at input `grid_index`.
Value between_steps(Node& node, const std::vector<Value>& inputs, size_t grid_index,
                    const std::function<Value()>& lower) {
  const Grid grid = read_grid(node, grid_index, node.input_type(grid_index - 3), {}, 0);
  node.inputs.assign(inputs.begin(), inputs.end());
  const bool has_channels_last = node.flag("channels_last");
  if (has_channels_last) node.inputs[0] = transposed(node.builder, inputs[0], inverse(channels_last(inputs[0].rank())));
  const Value result = quantize(node.builder, lower(), grid);
  return has_channels_last ? transposed(node.builder, result, channels_last(result.rank())) : result;
}

// "com.microsoft.QLinearAdd" is "Add" on operands of three inputs each, which come after `Conditions` plain ones.
template <size_t Operands, size_t Conditions = 0>
Value qlinear(Node& node) {
  std::vector<Value> inputs(Conditions + Operands);
  for (size_t i = 0; i < Conditions; ++i) inputs[i] = node.input(i);
  for (size_t i = 0; i < Operands; ++i) inputs[Conditions + i] = dequantized(node, Conditions + 3 * i);
  constexpr std::string_view kPrefix = "QLinear";
  node.kind.erase(0, node.kind.find(kPrefix) + kPrefix.size());
  node.opset = node.integer("opset", node.opset);
  return between_steps(node, inputs, Conditions + 3 * Operands, [&] { return find_operator(node.kind).lower(node); });
}

Value qlinear_concat(Node& node) {
  std::vector<Value> parts = {dequantized(node, 2)};
  for (size_t index = 5; index < node.inputs.size(); index += 3) parts.push_back(dequantized(node, index));
  return concatenate_quantized(node, parts, read_grid(node, 0, node.input_type(2), {}, 0));
}

Value expect_integer_sums(const Value& sums) {
  if (!sums.scaling) throw Unsupported("with scales or zero points that differ other than by column");
  return sums;
}

Value qlinear_conv(Node& node) {
  const std::optional<Value> bias = node.has_input(8) ? node.inputs[8] : std::nullopt;
  return between_steps(node, {dequantized(node, 0), dequantized(node, 3, 0)}, 6, [&] {
    const Value sums = convolve(node);
    return bias ? add_to_sums(node.builder, expect_integer_sums(sums), per_channel(node.builder, *bias, sums)) : sums;
  });
}

Value qlinear_matmul(Node& node) {
  return between_steps(node, {dequantized(node, 0, -2), dequantized(node, 3, -1)}, 6,
                       [&] { return multiply_matrices(node.builder, node.input(0), node.input(1)); });
}

// Without a grid for its result, that stays in floats.
Value qgemm(Node& node) {
  Builder& builder = node.builder;
  const std::optional<Value> bias = node.has_input(6) ? node.inputs[6] : std::nullopt;
  const std::optional<Grid> grid =
      node.has_input(7) ? std::optional(read_grid(node, 7, node.input_type(0), {}, 0)) : std::nullopt;
  node.inputs = {dequantized(node, 0), dequantized(node, 3, node.flag("transB") ? 0 : 1)};
  Value sums = multiply_as_gemm(node);
  if (bias) sums = add_to_sums(builder, expect_integer_sums(sums), *bias);
  const Value result = multiply(builder, sums, plain(builder.number(node.real("alpha", 1))));
  return grid ? quantize(builder, result, *grid) : result;
}

// ConvInteger and MatMulInteger have zero points alone, and give the bare sums.
Value integer_product(Node& node) {
  Builder& builder = node.builder;
  const bool convolves = node.kind == "ConvInteger";
  for (const size_t side : {0, 1}) {
    const Value& input = node.input(side);
    const Value zero =
        node.has_input(side + 2) ? node.input(side + 2) : plain(builder.integer(node.input_type(side), 0));
    const int64_t axis = convolves ? 0 : side == 0 ? -2 : -1;
    node.inputs[side] =
        dequantize(builder, input, {plain(builder.number(1)), spread(builder, zero, input.shape, axis, 0)});
  }
  const Value sums = convolves ? convolve(node) : multiply_matrices(builder, node.input(0), node.input(1));
  return expect_integer_sums(sums).uncoded();
}

constexpr std::string_view kConvolution = "auto_pad channels_last dilations group kernel_shape pads strides";
constexpr std::string_view kQuantize = "axis block_size output_dtype precision saturate";
constexpr std::string_view kDequantize = "axis block_size output_dtype";

constexpr auto kOperators = std::to_array<Operator>({
    {"ConvInteger", Types::Quantized, integer_product, "auto_pad dilations group kernel_shape pads strides", "As Conv"},
    {"DequantizeLinear", Types::Integers, dequantize_linear, kDequantize, "From int8, uint8, int16 and int32"},
    {"DynamicQuantizeLinear", Types::Floats, dynamic_quantize},
    {"MatMulInteger", Types::Quantized, integer_product, "", "One zero point on the left"},
    {"QLinearConv", Types::Quantized, qlinear_conv, kConvolution, "As Conv"},
    {"QLinearMatMul", Types::Quantized, qlinear_matmul},
    {"QuantizeLinear", Types::Any, quantize_linear, kQuantize, "To int8, uint8 and int16"},
    {"com.microsoft.DequantizeLinear", Types::Integers, dequantize_linear, kDequantize, "As DequantizeLinear"},
    {"com.microsoft.QGemm", Types::Quantized, qgemm, "alpha transA transB"},
    {"com.microsoft.QLinearAdd", Types::Quantized, qlinear<2>},
    {"com.microsoft.QLinearAveragePool", Types::Quantized, qlinear<1>,
     "auto_pad ceil_mode channels_last count_include_pad kernel_shape pads strides"},
    {"com.microsoft.QLinearConcat", Types::Any, qlinear_concat, "axis"},
    {"com.microsoft.QLinearConv", Types::Quantized, qlinear_conv, kConvolution, "As Conv"},
    {"com.microsoft.QLinearGlobalAveragePool", Types::Quantized, qlinear<1>, "channels_last"},
    {"com.microsoft.QLinearLeakyRelu", Types::Quantized, qlinear<1>, "alpha"},
    {"com.microsoft.QLinearMul", Types::Quantized, qlinear<2>},

    {"com.microsoft.QLinearSigmoid", Types::Quantized, qlinear<1>},
    {"com.microsoft.QLinearSoftmax", Types::Quantized, qlinear<1>, "axis opset"},
    {"com.microsoft.QLinearWhere", Types::Any, qlinear<2, 1>},
    {"com.microsoft.QuantizeLinear", Types::Any, quantize_linear, kQuantize, "As QuantizeLinear"},
});

}  // namespace

std::span<const Operator> quantized_operators() { return kOperators; }

}  // namespace npu::onnx
