// Convolutions and matrix products. A float layer may have quantized weights, which are expanded.
#include "codegen/import/tflite/layers.h"

#include <cmath>
#include <numeric>

#include "codegen/import/tflite/operators.h"
#include "codegen/lower/movement.h"
#include "codegen/lower/quantized/operators.h"
#include "codegen/lower/shapes.h"

namespace npu::tflite {
namespace {

using lower::Factor, lower::Term;

// Where an operator keeps its operands, and what it does after its sums.
struct Layout {
  int input = 0;
  int bias = 2;
  int filter_axis = 0;
  schema::Activation activation = schema::Activation::NONE;
  schema::TensorType bias_type = schema::TensorType::FLOAT32;  // Where there is no bias to show it.
  bool rounds_once = false;
};

// A layer of either kind, but for its sums.
struct Layer {
  Factor input;
  Factor weights;
  std::function<View(const View&)> finish;
};

Layer read_float_layer(const Call& call, const Layout& layout) {
  const auto finish = [&call, layout](const View& sums) {
    const quantized::Activation activation = convert(layout.activation);
    if (!call.has_operand(layout.bias)) {
      if (activation == quantized::Activation::None) return sums;
      return call.builder.map("activated", ElementType::F32, [&](Term x) { return activate(x, activation); }, sums);
    }
    const View bias = call.input_like(layout.bias, sums);
    if (element_count(bias.shape) != sums.shape.back()) {
      fail("it has {} filters, but its bias is {}", sums.shape.back(), to_string(call.builder[bias].type));
    }
    const auto formula = [&](Term sum, Term offset) { return activate(sum + offset, activation); };
    return call.builder.map("biased", ElementType::F32, formula, sums, lower::reshape(bias, {-1}));
  };
  return {{call.input(layout.input)}, {call.real_input(1)}, finish};
}

// LiteRT rounds a tie away from zero. Adding to the multiplier's last bit turns each into a number just past it.
std::vector<double> break_ties_outward(std::vector<double> factors) {
  for (double& factor : factors) {
    const quantized::Multiplier nearest = quantized::quantize_multiplier(factor);
    if (std::ldexp(nearest.significand, nearest.shift - 31) == factor) factor += std::ldexp(1, nearest.shift - 31);
  }
  return factors;
}

Layer read_layer(const Call& call, const Layout& layout) {
  if (!call.is_quantized(layout.input)) return read_float_layer(call, layout);
  const quantized::Input input = call.quantized_input(layout.input);
  const quantized::Result result = call.result(layout.activation);
  const Weights weights =
      read_weights(call, 1, layout.filter_axis, input.quantization.scale, result.quantization.scale);
  quantized::SumScaling scaling = {
      .factors = layout.rounds_once ? break_ties_outward(weights.sum_factors) : weights.sum_factors,
      .narrows = layout.bias_type == schema::TensorType::INT32,
      .rounds_once = layout.rounds_once};
  if (call.has_operand(layout.bias)) {
    scaling.bias = call.input(layout.bias);  // It is in the units of the sums. Models in use declare its scale wrongly.
    scaling.narrows = call.type(layout.bias) == ElementType::I32;
  }
  return {{input.view, input.quantization.zero_point}, weights.factor, [&call, scaling, result](const View& sums) {
            return quantized::scale_sums(call.builder, sums, scaling, result);
          }};
}

Layer read_convolution(const Call& call, const Layout& layout) {
  expect_four_dimensions(call, layout.input);
  expect_four_dimensions(call, 1);
  Layer layer = read_layer(call, layout);
  if (!call.builder.is_constant(layer.weights.view)) throw Unsupported("with weights that are not constant");
  if (call.type(1) == ElementType::I16 && call.is_quantized(layout.input)) throw Unsupported("with INT16 weights");
  // The format forbids this, and TFLite Micro would silently take it as zero.
  if (layer.weights.zero != 0 && call.type(1) == ElementType::I8) {
    throw Unsupported("with weights whose zero point is not 0");
  }
  return layer;
}

template <typename Options>
View convolve(const Call& call, const Layer& layer, const Options& options) {
  const Shape& taps = layer.weights.view.shape;
  const lower::Window window = read_window(call, options.padding, {taps[1], options.stride_h, options.dilation_h},
                                           {taps[2], options.stride_w, options.dilation_w});
  return layer.finish(lower::convolve(call.builder, layer.input, layer.weights, window));
}

View convolution(const Call& call) {
  const auto options = call.options<schema::Conv2DOptions>();
  return convolve(call, read_convolution(call, {.activation = options.activation, .bias_type = options.bias_type}),
                  options);
}

View depthwise_convolution(const Call& call) {
  const auto options = call.options<schema::DepthwiseConv2DOptions>();
  Layer layer = read_convolution(call, {.filter_axis = 3, .activation = options.activation});
  View& weights = layer.weights.view;
  if (weights.shape[0] != 1) fail("its weights are {}, not [1, height, width, filters]", to_string(weights.shape));
  weights = lower::transpose(call.builder, weights, Shape{3, 1, 2, 0});
  return convolve(call, layer, options);
}

bool pads_to_same(schema::Padding padding) {
  if (padding != schema::Padding::SAME && padding != schema::Padding::VALID) {
    fail("there is no padding {}", static_cast<int>(padding));
  }
  return padding == schema::Padding::SAME;
}

// The padding is that of the convolution which would turn the result back into the input.
View transposed_convolution(const Call& call) {
  const auto options = call.options<schema::TransposeConvOptions>();
  const Layer layer =
      read_convolution(call, {.input = 2, .bias = 3, .activation = options.activation, .bias_type = options.bias_type});
  const Shape shape = call.extents(0);
  if (shape.size() != 4) fail("its result is to be {}, which is not four dimensions", to_string(shape));
  const auto axis = [&](size_t along, int64_t stride) {
    const ir::WindowAxis slide = {layer.weights.view.shape[along], stride};
    return pads_to_same(options.padding) && shape[along] > 0 ? lower::pad_same(slide, shape[along]).slide : slide;
  };
  const lower::Spread spread = {axis(1, options.stride_h), axis(2, options.stride_w), shape[1], shape[2]};
  return lower::convolve_transposed(call.builder, layer.input, layer.weights, spread, layer.finish);
}

View fully_connected(const Call& call) {
  const auto options = call.options<schema::FullyConnectedOptions>();
  if (options.weights_format != 0) throw Unsupported("with shuffled weights");
  const bool is_litert =
      call.asked.rounding == Rounding::LiteRt || call.type(0) == ElementType::U8;  // Micro has no u8.
  Layer layer =
      read_layer(call, {.activation = options.activation, .bias_type = options.bias_type, .rounds_once = is_litert});
  const Shape& matrix = layer.weights.view.shape;
  if (matrix.size() != 2) fail("its weights are {}, not [filters, depth]", to_string(matrix));
  Shape shape = layer.input.view.shape;
  layer.input.view = lower::reshape(layer.input.view, {-1, matrix[1]});
  View rows = layer.finish(lower::multiply_matrices(call.builder, layer.input, layer.weights, true));
  if (!options.keep_num_dims || shape.empty()) return rows;
  shape.back() = matrix[0];
  return lower::reshape(rows, shape);
}

View batch_matmul(const Call& call) {
  const auto options = call.options<schema::BatchMatMulOptions>();
  Layer layer = read_layer(call, {.filter_axis = options.transposes_right ? -2 : -1});
  View& left = layer.input.view;
  if (options.transposes_left && left.shape.size() >= 2) {
    Shape order(left.shape.size());
    std::iota(order.begin(), order.end(), 0);
    std::swap(order.end()[-1], order.end()[-2]);
    left = lower::transpose(call.builder, left, order);
  }
  return layer.finish(lower::multiply_matrices(call.builder, layer.input, layer.weights, options.transposes_right));
}

constexpr Entry kOperators[] = {
    {Code::BATCH_MATMUL, batch_matmul, kSigned | kFloat, "Either operand may be made at run time"},
    {Code::CONV_2D, convolution, kReal, "Also grouped and dilated. The weights are constant"},
    {Code::DEPTHWISE_CONV_2D, depthwise_convolution, kReal, "Any multiplier. The weights are constant"},
    {Code::FULLY_CONNECTED, fully_connected, kReal, "The weights may be made at run time, but not shuffled"},
    {Code::TRANSPOSE_CONV, transposed_convolution, kReal, "The weights are constant", 2},
};

}  // namespace

std::span<const Entry> layer_operators() { return kOperators; }

Weights read_weights(const Call& call, int position, int filter_axis, float input_scale, float result_scale) {
  const View view = call.input(position);
  const int32_t index = call.operand(position);
  const std::vector<Quantization> channels = call.tensors.quantizations(index);
  if (channels.empty()) throw Unsupported("with weights that are not quantized");
  if (channels.size() > 1 &&
      call.tensors.quantized_axis(index) != lower::resolve_axis(filter_axis, view.shape.size())) {
    fail("the scales of '{}' run along dimension {}, not {}", call.tensors.name(index),
         call.tensors.quantized_axis(index), filter_axis);
  }
  Weights weights = {{view, channels[0].zero_point}};
  for (const Quantization& channel : channels) {
    if (channel.zero_point != weights.factor.zero) throw Unsupported("with per-channel zero points");
    weights.sum_factors.push_back(double{input_scale} * channel.scale / result_scale);
  }
  return weights;
}

lower::Window read_window(const Call& call, schema::Padding padding, const ir::WindowAxis& rows,
                          const ir::WindowAxis& columns) {
  expect_four_dimensions(call, 0);
  if (!pads_to_same(padding)) return {{rows}, {columns}};
  const Shape image = call.input(0).shape;
  return {lower::pad_same(rows, image[1]), lower::pad_same(columns, image[2])};
}

void expect_four_dimensions(const Call& call, int position) {
  const View view = call.input(position);
  if (view.shape.size() != 4) {
    fail("'{}' is {}, which is not four dimensions", call.builder[view].name, to_string(view.shape));
  }
}

}  // namespace npu::tflite
