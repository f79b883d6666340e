// Element-wise operators on two tensors.
#include <algorithm>
#include <cmath>

#include "codegen/lower/quantized/fixed_point.h"
#include "codegen/lower/quantized/operators.h"
#include "codegen/lower/real.h"

namespace npu::lower::quantized {
namespace {

// Brings two operands to one scale, with extra bits so that doing so loses nothing that shows in the result.
struct CommonScale {
  CommonScale(const Input& a, const Input& b, int bits)
      : scale(2.0 * std::max(a.quantization.scale, b.quantization.scale)), extra_bits(bits) {}

  Term operator()(Term x, const Input& input) const {
    return rescale(centered(x, input) << extra_bits, input.quantization.scale / scale);
  }

  double scale;
  int extra_bits;
};

View add_or_subtract(Builder& builder, ir::Opcode opcode, const Input& a, const Input& b, const Result& result) {
  const CommonScale common(a, b, result.type == ElementType::I16 ? 15 : 20);
  const double factor = common.scale / std::ldexp(result.quantization.scale, common.extra_bits);
  const auto formula = [&](Term x, Term y) {
    const Term left = common(x, a);
    const Term right = common(y, b);
    return finish(rescale(apply(opcode, left, right), factor), result);
  };
  return builder.map("sum", result.type, formula, a.view, b.view);
}

double product_factor(const Input& a, const Input& b, const Result& result) {
  return double{a.quantization.scale} * b.quantization.scale / result.quantization.scale;
}

}  // namespace

View add(Builder& builder, const Input& a, const Input& b, const Result& result) {
  return add_or_subtract(builder, ir::Opcode::Add, a, b, result);
}

View subtract(Builder& builder, const Input& a, const Input& b, const Result& result) {
  return add_or_subtract(builder, ir::Opcode::Subtract, a, b, result);
}

View multiply(Builder& builder, const Input& a, const Input& b, const Result& result) {
  const auto formula = [&](Term x, Term y) {
    const Term left = centered(x, a);
    return finish(rescale(left * centered(y, b), product_factor(a, b, result)), result);
  };
  return builder.map("product", result.type, formula, a.view, b.view);
}

// The dividend, shifted up as far as it goes, is multiplied by the reciprocal of the divisor's magnitude.
View divide(Builder& builder, const Input& a, const Input& b, const Result& result) {
  const Multiplier multiplier =
      quantize_multiplier(a.quantization.scale / (double{b.quantization.scale} * result.quantization.scale));
  const auto invert = [&](Term y) { return reciprocal_of_significand(maximum(lower::abs(centered(y, b)), 1)); };
  const auto formula = [&](Term x, Term y, Term reciprocal) {
    const Term divisor = centered(y, b);
    const Term sign = select(less(divisor, 0), -1, 1);
    const Term dividend = centered(x, a) * sign;
    const Term headroom = count_leading_zeros(maximum(dividend, -1 - dividend)) - 1;
    const Term quotient = multiply_high(multiply_high(dividend << headroom, reciprocal), multiplier.significand);
    const Term shift = headroom + (31 - multiplier.shift) - count_leading_zeros(divisor * sign);
    return finish(clamp(shift_right_rounding(quotient, maximum(shift, 0)), -(1 << 30), 1 << 30), result);
  };
  return builder.map("quotient", result.type, formula, a.view, b.view,
                     builder.map("reciprocals", ElementType::I32, invert, b.view));
}

View squared_difference(Builder& builder, const Input& a, const Input& b, const Result& result) {
  const CommonScale common(a, b, result.type == ElementType::I16 ? 0 : 7);
  const double factor = common.scale * common.scale / std::ldexp(result.quantization.scale, 2 * common.extra_bits);
  const auto formula = [&](Term x, Term y) {
    const Term left = common(x, a);
    const Term difference = left - common(y, b);
    return finish(rescale(difference * difference, factor), result);
  };
  return builder.map("square", result.type, formula, a.view, b.view);
}

Term comparable(Term x, const Input& input) {
  constexpr int kExtraBits = 8;
  return rescale(centered(x, input) << kExtraBits, input.quantization.scale);
}

View prelu(Builder& builder, const Input& input, const Input& slopes, const Result& result) {
  const auto formula = [&](Term stored, Term slope) {
    const Term x = centered(stored, input);
    const Term kept = rescale(x, double{input.quantization.scale} / result.quantization.scale);
    const Term leak = rescale(x * centered(slope, slopes), product_factor(input, slopes, result));
    return finish(select(less(x, 0), leak, kept), result);
  };
  return builder.map("activated", result.type, formula, input.view, slopes.view);
}

}  // namespace npu::lower::quantized
