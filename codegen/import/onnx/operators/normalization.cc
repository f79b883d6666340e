// Normalisations and softmax. They work in floats, along whichever stored axes hold the model's.
#include "codegen/import/onnx/operators.h"
#include "codegen/import/onnx/operators/products.h"
#include "codegen/import/onnx/operators/reductions.h"
#include "codegen/lower/real.h"
#include "codegen/lower/shapes.h"
#include "codegen/lower/sums.h"

namespace npu::onnx {
namespace {

constexpr ElementType kF32 = ElementType::F32;

float epsilon_of(const Node& node) { return node.real("epsilon", 1e-5F); }

Value scale_and_shift(Builder& builder, const Value& x, const Value& scale, const std::optional<Value>& shift) {
  const Value scaled = multiply(builder, x, scale);
  const Value result = shift ? add(builder, scaled, *shift) : scaled;
  if (result.shape != x.shape) fail("its scale and bias do not broadcast to {}", to_string(x.shape));
  return result;
}

// Quantized weights would need new integers, so only a float convolution takes the factors into its weights.
std::optional<Node> foldable_convolution(const Node& node, const Value& factors) {
  std::optional<Node> maker = node.private_maker({"Conv", "ConvTranspose"});
  return maker && node.builder.is_constant(factors) && !maker->input(1).is_coded() ? std::move(maker) : std::nullopt;
}

Value batch_normalization(Node& node) {
  Builder& builder = node.builder;
  if (node.flag("training_mode") || node.output_count() > 1) throw Unsupported("in training");
  const std::vector<Value> inputs = node.operands(5);
  const Value& image = inputs[0];
  for (const Value& numbers : std::span(inputs).subspan(1)) per_channel(builder, numbers, image);
  const Value factors =
      map(builder, kF32, {inputs[1], inputs[4]}, [&](Terms x) { return x[0] / sqrt(x[1] + epsilon_of(node)); });
  Value shifts = map(builder, kF32, {inputs[2], inputs[3], factors}, [](Terms x) { return x[0] - x[1] * x[2]; });
  std::optional<Node> maker = foldable_convolution(node, factors);
  if (!maker)
    return scale_and_shift(builder, image, per_channel(builder, factors, image), per_channel(builder, shifts, image));
  if (maker->has_input(2)) shifts = scale_and_shift(builder, maker->input(2), factors, shifts);
  const Value sums = convolve(*maker, elements(builder, factors));
  return add(builder, sums, per_channel(builder, shifts, image));
}

// The mean and the inverse deviation follow the result.
std::array<Value, 3> normalize(Node& node, const Value& value, const Shape& axes) {
  const Value input = decoded(node.builder, settled(node.builder, value));
  const lower::Normalized parts = lower::normalize(node.builder, input.view, input.stored_axes(axes), epsilon_of(node));
  return {input.with_view(parts.result), input.with_view(parts.mean), input.with_view(parts.inverse_deviation)};
}

Shape trailing_axes(const Node& node) {
  return axes_between(lower::resolve_axis(node.integer("axis", -1), node.input(0).rank()), node.input(0).rank());
}

Value layer_normalization(Node& node) {
  const auto [result, mean, inverse_deviation] = normalize(node, node.input(0), trailing_axes(node));
  node.later_outputs = {mean, inverse_deviation};
  return scale_and_shift(node.builder, result, node.input(1), node.has_input(2) ? node.inputs[2] : std::nullopt);
}

Value rms_normalization(Node& node) {
  Builder& builder = node.builder;
  const Value& input = node.input(0);
  const Value power = average(builder, multiply(builder, input, input), trailing_axes(node));
  const Value factors = map(builder, kF32, {power}, [&](Terms x) { return 1 / sqrt(x[0] + epsilon_of(node)); });
  return scale_and_shift(builder, multiply(builder, input, factors), node.input(1), std::nullopt);
}

Value scale_channels(Node& node, const Value& image) {
  const Value scale = per_channel(node.builder, node.input(1), image);
  return scale_and_shift(node.builder, image, scale, per_channel(node.builder, node.input(2), image));
}

Value instance_normalization(Node& node) {
  return scale_channels(node, normalize(node, node.input(0), axes_between(2, node.input(0).rank()))[0]);
}

// The scale and the bias are for each group before opset 21, and for each channel since.
Value group_normalization(Node& node) {
  const Shape& shape = node.input(0).shape;
  const int64_t groups = node.integer("num_groups");
  if (shape.size() < 2 || groups < 1 || shape[1] % groups != 0)
    fail("{} has no {} equal groups of channels", to_string(shape), groups);
  const Value grouped = reshaped(node.builder, node.input(0), {shape[0], groups, shape[1] / groups, -1});
  const Value result = normalize(node, grouped, {2, 3})[0];
  if (node.opset < 21) return reshaped(node.builder, scale_channels(node, result), shape);
  return scale_channels(node, reshaped(node.builder, result, shape));
}

// Each channel is divided by a power of the energy in those around it.
Value response_normalization(Node& node) {
  Builder& builder = node.builder;
  const Value input = decoded(builder, stored_in(builder, node.input(0), channels_last(node.input(0).rank())));
  const int64_t size = node.integer("size");
  if (size < 1) fail("its size is {}", size);
  const View rows = lower::reshape(input.view, {1, -1, input.view.shape.back(), 1});
  const View squares = builder.map("squares", kF32, [](Term x) { return x * x; }, rows);
  const lower::PaddedAxis around = {{.taps = size, .pad_before = (size - 1) / 2}, size / 2};
  const View sums = lower::pool(builder, squares, {{}, around}, ir::Reducer::Sum);
  const auto damp = [&](Term x, Term sum) {
    const Term energy = sum * (node.real("alpha", 1e-4F) / static_cast<float>(size)) + node.real("bias", 1);
    return exp(log(energy) * -node.real("beta", 0.75F)) * x;
  };
  return input.with_view({builder.map("damped", kF32, damp, rows, sums).tensor, input.view.shape});
}

// Before opset 13, the axis and all after it count as one.
Value softmax(Node& node) {
  Builder& builder = node.builder;
  const Shape& shape = node.input(0).shape;
  const int axis = lower::resolve_axis(node.integer("axis", node.opset < 13 ? 1 : -1), shape.size());
  Shape rows = shape;
  if (node.opset < 13) {
    rows.resize(axis + 1);
    rows.back() = element_count({shape.begin() + axis, shape.end()});
  }
  const Value input = decoded(builder, settled(builder, reshaped(builder, node.input(0), rows)));
  const int stored = input.stored_axis(axis);
  const View shares = node.kind == "Softmax" ? lower::softmax(builder, input.view, stored)
                                             : lower::log_softmax(builder, input.view, stored);
  return reshaped(builder, input.with_view(shares), shape);
}

constexpr auto kOperators = std::to_array<Operator>({
    {"BatchNormalization", Types::Floats, batch_normalization, "epsilon momentum spatial training_mode",
     "Not in training"},
    {"GroupNormalization", Types::Floats, group_normalization, "epsilon num_groups stash_type"},
    {"InstanceNormalization", Types::Floats, instance_normalization, "epsilon"},
    {"LRN", Types::Floats, response_normalization, "alpha beta bias size"},
    {"LayerNormalization", Types::Floats, layer_normalization, "axis epsilon stash_type"},
    {"LogSoftmax", Types::Floats, softmax, "axis"},
    {"RMSNormalization", Types::Floats, rms_normalization, "axis epsilon stash_type"},
    {"Softmax", Types::Floats, softmax, "axis"},
});

}  // namespace

std::span<const Operator> normalization_operators() { return kOperators; }

}  // namespace npu::onnx
