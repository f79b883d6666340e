// Element-wise operators on one tensor: activations, functions and conversions.
#include <cmath>
#include <numbers>

#include "codegen/import/tflite/operators.h"
#include "codegen/lower/quantized/operators.h"
#include "codegen/lower/real.h"

namespace npu::tflite {
namespace {

using lower::Term;
using quantized::Activation;
using Formula = Term (*)(Term);
using Lowering = View (*)(lower::Builder&, const quantized::Input&, const quantized::Result&);

// A quantized result has the input's type. If another is declared, that is refused later.
quantized::Result result_like_input(const Call& call) { return {call.type(0), call.result().quantization}; }

View map(const Call& call, const std::function<Term(Term)>& formula) {
  return call.builder.map("result", call.type(0), formula, call.input(0));
}

template <Formula kFormula>
View plain(const Call& call) {
  return map(call, kFormula);
}

template <Formula kFormula, Lowering kLowering>
View either(const Call& call) {
  if (!call.is_quantized(0)) return map(call, kFormula);
  return kLowering(call.builder, call.quantized_input(0), result_like_input(call));
}

template <float (*kFunction)(float)>
View by_table(lower::Builder& builder, const quantized::Input& input, const quantized::Result& result) {
  return quantized::approximate(builder, input, kFunction, result);
}

// Each function as a formula for floats, and in the compiler's arithmetic for a table.
Term exp(Term x) { return lower::exp(x); }
float exp(float x) { return std::exp(x); }
float gelu(float x) { return 0.5F * x * std::erfc(x * static_cast<float>(-1 / std::numbers::sqrt2)); }

float gelu_by_tanh(float x) {
  constexpr auto kFactor = static_cast<float>(std::numbers::sqrt2 * std::numbers::inv_sqrtpi);
  return 0.5F * x * (1 + std::tanh(kFactor * (x + 0.044715F * x * x * x)));
}

float elu(float x) { return x < 0 ? std::exp(x) - 1 : x; }
Term elu(Term x) { return lower::elu(x, 1); }

Term rsqrt(Term x) { return 1 / lower::sqrt(x); }
Term square(Term x) { return x * x; }
Term negate(Term x) { return -x; }

template <Activation kActivation>
View relu(const Call& call) {
  if (!call.is_quantized(0)) return map(call, [](Term x) { return activate(x, kActivation); });
  return quantized::requantize(call.builder, call.quantized_input(0),
                               {call.type(0), call.result().quantization, kActivation});
}

View leaky_relu(const Call& call) {
  const float slope = call.options<schema::LeakyReluOptions>().alpha;
  if (!call.is_quantized(0)) return map(call, [&](Term x) { return lower::leaky_relu(x, slope); });
  return quantized::leaky_relu(call.builder, call.quantized_input(0), slope, result_like_input(call));
}

View any_gelu(const Call& call) {
  return call.options<schema::GeluOptions>().approximate ? either<lower::gelu_by_tanh, by_table<gelu_by_tanh>>(call)
                                                         : either<lower::gelu, by_table<gelu>>(call);
}

View quantize(const Call& call) {
  if (call.result_type() == ElementType::I64) throw Unsupported("with a result of INT64");
  if (is_float(call.type(0))) return quantized::quantize(call.builder, call.input(0), call.result());
  return quantized::requantize(call.builder, call.quantized_input(0), call.result());
}

View dequantize(const Call& call) { return call.real_input(0); }
View densify(const Call& call) { return call.input(0); }

View cast(const Call& call) {
  if (!call.tensors.is_bool(call.output())) return lower::cast(call.builder, call.stored_input(0), call.result_type());
  const auto is_true = [](Term x) { return lower::convert(lower::unequal(x, 0), ir::Lane::I32); };
  return call.builder.map("bool", ElementType::U8, is_true, call.input(0));
}

constexpr Entry kOperators[] = {
    {Code::ABS, either<lower::abs, quantized::abs>, kSigned | kInt32 | kFloat},
    {Code::CAST, cast, kAny, "A float loses its fraction, and an integer its high bits"},
    {Code::CEIL, plain<lower::ceil>, kFloat},
    {Code::COS, plain<lower::cos>, kFloat, "Of angles up to 10^12"},
    {Code::DENSIFY, densify},
    {Code::DEQUANTIZE, dequantize, kReal, "Also per channel, and from float16 constants"},
    {Code::ELU, either<elu, by_table<elu>>, only(ElementType::I8) | kFloat},
    {Code::EXP, either<exp, by_table<exp>>, kSigned | kFloat},
    {Code::FLOOR, plain<lower::floor>, kFloat},
    {Code::GELU, any_gelu, kReal, "Both forms"},
    {Code::HARD_SWISH, either<lower::hard_swish, quantized::hard_swish>, kReal},
    {Code::LEAKY_RELU, leaky_relu, kReal, "Any slope"},
    {Code::LOG, either<lower::log, quantized::log>, kSigned | kFloat,
     "A quantized input below zero gives the least result"},
    {Code::LOGISTIC, either<lower::logistic, quantized::logistic>, kReal},
    {Code::NEG, plain<negate>, kIndices | kFloat},
    {Code::QUANTIZE, quantize, kReal | kInt32, "To i8, u8, i16 or i32"},
    {Code::RELU, relu<Activation::Relu>, kReal},
    {Code::RELU6, relu<Activation::Relu6>, kReal},
    {Code::RELU_0_TO_1, relu<Activation::Relu0To1>, kReal},
    {Code::RELU_N1_TO_1, relu<Activation::ReluMinus1To1>, kReal},
    {Code::ROUND, plain<lower::round_to_even>, kFloat},
    {Code::RSQRT, either<rsqrt, quantized::rsqrt>, kSigned | kFloat,
     "A quantized input below zero gives the greatest result"},
    {Code::SIGN, plain<lower::sign>, kInt32 | kFloat},
    {Code::SIN, plain<lower::sin>, kFloat, "Of angles up to 10^12"},
    {Code::SQRT, either<lower::sqrt, quantized::sqrt>, kSigned | kFloat, "A quantized input below zero gives zero"},
    {Code::SQUARE, plain<square>, kFloat},
    {Code::TANH, either<lower::tanh, quantized::tanh>, kReal},
};

}  // namespace

std::span<const Entry> unary_operators() { return kOperators; }

}  // namespace npu::tflite
