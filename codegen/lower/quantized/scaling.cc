#include "codegen/lower/quantized/scaling.h"

#include <algorithm>
#include <cmath>

#include "support/base/diagnostic.h"

namespace npu::lower::quantized {
namespace {

std::pair<float, float> bounds_of(Activation activation) {
  switch (activation) {
    case Activation::None:
      return {-INFINITY, INFINITY};
    case Activation::Relu:
      return {0, INFINITY};
    case Activation::Relu6:
      return {0, 6};
    case Activation::ReluMinus1To1:
      return {-1, 1};
    case Activation::Relu0To1:
      return {0, 1};
  }
  unreachable();
}

}  // namespace

Multiplier quantize_multiplier(double factor) {
  if (!(factor <= 0x1p31 - 1)) fail("its scales call for multiplying by {:g}, and the limit is 2^31", factor);
  int shift = 0;
  int64_t significand = std::llround(std::ldexp(std::frexp(factor, &shift), 31));
  if (significand == int64_t{1} << 31) {
    significand /= 2;
    ++shift;
  }
  if (shift < -31) return {};
  return {static_cast<int32_t>(significand), shift};
}

Term rescale(Term x, double factor) {
  if (factor == 1) return x;
  const Multiplier multiplier = quantize_multiplier(factor);
  return apply(ir::Opcode::Rescale, x, multiplier.significand, multiplier.shift);
}

Term centered(Term x, const Input& input) {
  return input.quantization.zero_point == 0 ? x : x - input.quantization.zero_point;
}

Term activate(Term x, Activation activation) {
  const auto [low, high] = bounds_of(activation);
  return activation == Activation::None ? x : clamp(x, low, high);
}

Term finish(Term x, const Result& result) {
  return activate(result.quantization.zero_point == 0 ? x : x + result.quantization.zero_point, result);
}

Term activate(Term x, const Result& result) {
  const Interval whole = value_range(result.type);
  const auto quantize = [&](float real) {
    const double steps = std::round(real / result.quantization.scale);  // The quotient is a float first.
    const double stored = std::max<double>(steps + result.quantization.zero_point, whole.min);
    return stored < static_cast<double>(whole.max) ? static_cast<int64_t>(stored) : whole.max;
  };
  const auto [low, high] = bounds_of(result.activation);
  const Interval kept = {quantize(low), quantize(high)};
  return kept == whole ? x : clamp(x, kept.min, kept.max);
}

}  // namespace npu::lower::quantized
