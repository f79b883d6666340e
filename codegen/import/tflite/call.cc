#include "codegen/import/tflite/call.h"

#include <algorithm>

#include "codegen/lower/quantized/operators.h"
#include "codegen/lower/shapes.h"

namespace npu::tflite {
namespace {

Quantization required_quantization(const Tensors& tensors, int32_t index) {
  const std::vector<Quantization> all = tensors.quantizations(index);
  if (all.empty()) throw Unsupported("with tensors that are not quantized");
  if (all.size() > 1) throw Unsupported("with per-channel activations");
  return all.front();
}

}  // namespace

quantized::Activation convert(schema::Activation activation) {
  switch (activation) {
    case schema::Activation::NONE:
      return quantized::Activation::None;
    case schema::Activation::RELU:
      return quantized::Activation::Relu;
    case schema::Activation::RELU_N1_TO_1:
      return quantized::Activation::ReluMinus1To1;
    case schema::Activation::RELU6:
      return quantized::Activation::Relu6;
    case schema::Activation::TANH:
    case schema::Activation::SIGN_BIT:
      throw Unsupported(format("with a fused {}", schema::EnumNameActivation(activation)));
  }
  fail("there is no activation {}", static_cast<int>(activation));
}

bool Call::is_empty(int position) const {
  return !tensors.has_value(operand(position)) && std::ranges::count(tensors.shape(operand(position)), 0) > 0;
}

View Call::input(int position) const {
  const int32_t index = operand(position);
  if (is_empty(position)) throw Unsupported("with empty tensors");
  if (!tensors.declared(index).is_variable() || tensors.has_value(index)) return tensors.read(index);
  const TensorType type = {tensors.element_type(index), tensors.shape(index)};
  return variables.read(tensors.name(index), {.type = type, .quantization = tensors.quantization(index)});
}

View Call::input_like(int position, const View& other) const {
  View view = input(position);
  if (builder.type(view) != builder.type(other)) {
    fail("'{}' is of {}, but '{}' is of {}", builder[other].name, name(builder.type(other)), builder[view].name,
         name(builder.type(view)));
  }
  return view;
}

quantized::Input Call::quantized_input(int position) const {
  return {input(position), required_quantization(tensors, operand(position))};
}

View Call::stored_input(int position) const {
  if (!tensors.is_bool(operand(position))) return input(position);
  return builder.map("bool", ElementType::U8, [](lower::Term x) { return clamp(x, 0, 1); }, input(position));
}

View Call::real_input(int position) const {
  View view = input(position);
  if (is_float(builder.type(view))) return view;
  const std::vector<Quantization> channels = tensors.quantizations(operand(position));
  if (channels.size() <= 1) return quantized::dequantize(builder, quantized_input(position));

  Shape along(view.shape.size(), 1);
  const int axis = lower::resolve_axis(tensors.quantized_axis(operand(position)), along.size());
  along[axis] = std::ssize(channels);
  if (along[axis] != view.shape[axis])
    fail("it has {} channels, but {} scales for them", view.shape[axis], along[axis]);
  std::vector<float> scales;
  std::vector<int64_t> zero_points;
  for (const Quantization& channel : channels) {
    scales.push_back(channel.scale);
    zero_points.push_back(channel.zero_point);
  }
  const auto formula = [](lower::Term x, lower::Term zero_point, lower::Term scale) {
    return lower::convert(x - zero_point, ir::Lane::F32) * scale;
  };
  const View zeros = builder.constant("zero_points", {ElementType::I32, along}, zero_points);
  return builder.map("dequantized", ElementType::F32, formula, view, zeros, builder.constant("scales", along, scales));
}

std::vector<int64_t> Call::integers(int position) const {
  if (is_empty(position)) return {};
  const View view = input(position);
  if (!builder.is_constant(view)) throw Unsupported(format("with an operand {} that is not constant", position));
  std::vector<int64_t> values = builder.integers(view);
  for (int64_t& value : values)
    value = std::clamp<int64_t>(value, INT32_MIN, INT32_MAX);  // So that sums cannot overflow.
  return values;
}

int64_t Call::integer(int position) const {
  const std::vector<int64_t> values = integers(position);
  if (values.size() != 1) fail("'{}' holds {} numbers, not one", tensors.name(operand(position)), values.size());
  return values.front();
}

Shape Call::extents(int position, std::optional<std::pair<size_t, size_t>> axes) const {
  if (is_empty(position) || !trusts_declared_shapes) return integers(position);
  const View view = input(position);
  if (std::ranges::count(graph.inputs, view.tensor) == 0) return integers(position);

  Shape shape = tensors.shape(output());
  if (axes && axes->second <= shape.size()) shape = Shape(shape.begin() + axes->first, shape.begin() + axes->second);
  if (is_float(builder.type(view)) || element_count(view.shape) != std::ssize(shape)) {
    fail("'{}' is {}, and so cannot hold {}", builder[view].name, to_string(builder[view].type), to_string(shape));
  }
  const auto required = builder[builder.constant("extents", {builder.type(view), view.shape}, shape)].constant;
  const auto earlier = std::exchange(graph.tensors[view.tensor].required, required);
  if (earlier && *earlier != *required) fail("'{}' gives two different shapes", builder[view].name);
  return shape;
}

View Call::read_state(int position, const Shape& shape) const {
  const int32_t index = operand(position);
  const std::string& name = tensors.name(index);
  if (!tensors.declared(index).is_variable()) fail("'{}' is not a variable", name);
  const ir::Tensor like = {name, {tensors.element_type(index), shape}, tensors.quantization(index)};
  return lower::reshape(variables.read(name, like), shape);
}

void Call::write_state(int position, const View& value) const {
  const int32_t index = operand(position);
  const std::string& name = tensors.name(index);
  variables.write(name, {builder.publish(value, name + "/next", tensors.quantization(index)), value.shape});
}

View Call::real_zero() const {
  const int64_t zero_point = tensors.quantization(output()).value_or(Quantization{}).zero_point;
  return builder.constant("zero", {result_type(), {}}, Shape{zero_point});
}

quantized::Result Call::result(schema::Activation activation) const {
  return {result_type(), required_quantization(tensors, output()), convert(activation)};
}

}  // namespace npu::tflite
