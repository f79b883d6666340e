// Softmax in fixed point, as five operators over [rows, length]:
//
//   peak       = the greatest x of each row
//   term       = exp(x - peak), from a table
//   sum        = the sum of each row's terms
//   reciprocal = 1 / sum, but for a power of two
//   result     = exp(x - peak) * reciprocal, shifted by that power
#include <algorithm>
#include <cmath>

#include "codegen/lower/quantized/fixed_point.h"
#include "codegen/lower/quantized/operators.h"
#include "codegen/lower/quantized/tables.h"
#include "codegen/lower/real.h"
#include "codegen/lower/shapes.h"
#include "codegen/lower/sums.h"
#include "support/base/diagnostic.h"

namespace npu::lower::quantized {
namespace {

constexpr int kExponentBits = 5;  // For 8-bit inputs, the argument of exp is a Q5,
constexpr int kSumBits = 12;      // and the sum a Q12.
constexpr int kDistances = 256;   // From a byte to its peak.

void expect_steps(const Result& result, int64_t zero) {
  const int64_t steps = value_range(result.type).max - zero + 1;
  const auto [scale, zero_point] = result.quantization;
  if (std::abs(scale * steps - 1) > 0.001 || zero_point != zero) {
    fail("its result has scale {} and zero point {}, not 1/{} and {}", scale, zero_point, steps, zero);
  }
}

// Entry d is -d * step as a Q5. The list ends where that might not fit.
std::vector<int64_t> list_exponents(double step) {
  const Multiplier to_argument =
      quantize_multiplier(std::min<double>(std::ldexp(step, 31 - kExponentBits), scalar::kMax));
  const double farthest = std::ldexp((1 << kExponentBits) - 1, 31 - kExponentBits - to_argument.shift);
  std::vector<int64_t> exponents;
  for (int32_t distance = 0; distance < kDistances && distance <= farthest; ++distance) {
    exponents.push_back(scalar::rescale(-distance, to_argument.significand, to_argument.shift));
  }
  return exponents;
}

// Entry d is exp(-d * step) as a Q0.
View tabulate_exp(Builder& builder, double step) {
  std::vector<int64_t> table = list_exponents(step);
  for (int64_t& entry : table) entry = exp_of_negative(static_cast<int32_t>(entry), kExponentBits);
  table.resize(kDistances);
  return builder.constant("exp", {ElementType::I32, {kDistances}}, table);
}

// The sum of a row of `length` or more might wrap around, and make its small shares large. It saturates instead.
View sum_rows(Builder& builder, const View& terms, int64_t length) {
  if (terms.shape.back() < length) return reduce(builder, terms, Shape{-1}, ir::Reducer::Sum);
  const View sums = reduce(builder, cast(builder, terms, ElementType::I64), Shape{-1}, ir::Reducer::Sum);
  return builder.map("sums", ElementType::I32, [](Term sum) { return convert(sum, ir::Lane::I32); }, sums);
}

View narrow_terms(Builder& builder, const View& rows, const View& peaks, const View& table) {
  const auto narrow = [&](Term x, Term peak) { return shift_right_rounding(look_up(table, peak - x), kSumBits); };
  return builder.map("terms", ElementType::I32, narrow, rows, peaks);
}

// The terms are narrowed so that a row of them can be summed, and so are looked up again for the result. A sum that
// has wrapped only into its sign gives shares of 0, which is right for 8 bits.
View softmax_of_bytes(Builder& builder, const View& rows, const View& peaks, double step, const Result& result) {
  expect_steps(result, value_range(result.type).min);
  const View table = tabulate_exp(builder, step);
  const int64_t long_row = byte_size(result.type) == 1 ? 2 << kSumBits : 1 << kSumBits;
  const View sums = sum_rows(builder, narrow_terms(builder, rows, peaks, table), long_row);
  const View reciprocals = builder.map("reciprocals", ElementType::I32, reciprocal_of_significand, sums);
  const auto normalize = [&](Term x, Term peak, Term reciprocal, Term sum) {
    const Term share = multiply_high(look_up(table, peak - x), reciprocal);
    const Term shift = kSumBits + 31 - 8 * byte_size(result.type) - count_leading_zeros(sum);
    return finish(shift_right_rounding(share, shift), result);
  };
  return builder.map("shares", result.type, normalize, rows, peaks, reciprocals, sums);
}

// One curve gives exp over [-10, 0], and another 1 / x over [1, 2].
View softmax_of_words(Builder& builder, const View& rows, const View& peaks, double step, const Result& result) {
  constexpr float kSteps = UINT16_MAX;
  expect_steps(result, 0);
  const Curve exp(builder, [](float x) { return std::exp(x); }, {10 / kSteps, INT16_MAX}, 2 / kSteps);
  const Curve invert(builder, [](float x) { return 1 / (1 + x); }, {1 / kSteps, INT16_MIN}, 2 / kSteps);
  const auto weigh = [&](Term x, Term peak) {
    return exp(clamp(rescale(x - peak, step / (10.0 / kSteps)) + INT16_MAX, INT16_MIN, INT16_MAX));
  };
  const auto reciprocal_of = [&](Term sum) {
    const Term significand = shift_right_rounding(sum << (count_leading_zeros(sum) - 1), 14);
    return invert(clamp(significand - (65536 - INT16_MIN), INT16_MIN, INT16_MAX));
  };
  const auto normalize = [](Term term, Term reciprocal, Term sum) {
    const Term share = term * reciprocal;
    return shift_right_rounding(share, 31 - count_leading_zeros(sum));
  };
  const View terms = builder.map("terms", ElementType::I16, weigh, rows, peaks);
  const View sums = sum_rows(builder, terms, 1 << 16);
  const View reciprocals = builder.map("reciprocals", ElementType::I16, reciprocal_of, sums);
  return builder.map("shares", result.type, normalize, terms, reciprocals, sums);
}

}  // namespace

View softmax(Builder& builder, const Input& input, float beta, const Result& result) {
  const Shape& shape = input.view.shape;
  if (shape.empty()) fail("its input has no dimensions");
  const View rows = reshape(input.view, {-1, shape.back()});
  const View peaks = reduce(builder, rows, Shape{1}, ir::Reducer::Maximum);
  const auto lowering = builder.type(rows) == ElementType::I16 ? softmax_of_words : softmax_of_bytes;
  return reshape(lowering(builder, rows, peaks, double{beta} * input.quantization.scale, result), shape);
}

View log_softmax(Builder& builder, const Input& input, const Result& result) {
  constexpr int kFractionBits = 4;
  if (result.quantization != Quantization{1.0F / (1 << kFractionBits), INT8_MAX}) {
    fail("its result has scale {} and zero point {}, not 1/16 and 127", result.quantization.scale,
         result.quantization.zero_point);
  }
  const double step = input.quantization.scale;
  const View peaks = reduce(builder, input.view, Shape{-1}, ir::Reducer::Maximum);
  const View terms = narrow_terms(builder, input.view, peaks, tabulate_exp(builder, step));
  const View logarithms =
      builder.map("logarithms", ElementType::I32, fixed_log, sum_rows(builder, terms, 1 << kSumBits));

  // From -16 down, all give the least result.
  const int64_t least = to_fixed(-16, kExponentBits);
  std::vector<int64_t> exponents = list_exponents(step);
  exponents.resize(kDistances, least);
  for (int64_t& exponent : exponents) exponent = std::max(exponent, least);
  const View table = builder.constant("exponents", {ElementType::I32, {kDistances}}, exponents);
  const auto subtract = [&](Term x, Term peak, Term logarithm) {
    return finish(shift_right_rounding(look_up(table, peak - x) - logarithm, 31 - kExponentBits - kFractionBits),
                  result);
  };
  return builder.map("shares", result.type, subtract, input.view, peaks, logarithms);
}

}  // namespace npu::lower::quantized
