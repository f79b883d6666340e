#include "codegen/lower/real.h"

#include <numbers>

#include "codegen/lower/shapes.h"
#include "codegen/lower/sums.h"

namespace npu::lower {
namespace {

// The coefficients come with the highest power first.
Term polynomial(Term x, std::initializer_list<double> coefficients) {
  Term sum = x * coefficients.begin()[0] + coefficients.begin()[1];
  for (const double coefficient : std::span(coefficients).subspan(2)) sum = sum * x + coefficient;
  return sum;
}

// For x >= 0, within 1.5e-7: formula 7.1.26 of Abramowitz and Stegun.
Term erfc_of_positive(Term x) {
  const Term t = 1 / (x * 0.3275911 + 1);
  const Term factor = polynomial(t, {1.061405429, -1.453152027, 1.421413741, -0.284496736, 0.254829592}) * t;
  return factor * exp(-(x * x));
}

Term truncate(Term x) {
  const Term down = floor(x);
  const Term up = -floor(-x);
  return select(less(x, 0), up, down);
}

// Keeps the low bits that `type` holds.
Term wrap(Term x, ElementType type) {
  const int64_t spare_bits = 8 * (byte_size(ir::element_type(x.lane())) - byte_size(type));
  if (spare_bits <= 0) return x;
  if (type != ElementType::U8) return (x << spare_bits) >> spare_bits;
  return x - ((x >> 8) << 8);
}

}  // namespace

Term logistic(Term x) { return 1 / (exp(-x) + 1); }

// Near zero the quotient would cancel, and the Taylor series stands in.
Term tanh(Term x) {
  const Term square = x * x;
  const Term near = polynomial(square, {-1382.0 / 155925, 62.0 / 2835, -17.0 / 315, 2.0 / 15, -1.0 / 3, 1}) * x;
  const Term far = 1 - 2 / (exp(x + x) + 1);
  return select(less(square, 0.16), near, far);
}

Term erf(Term x) {
  const Term square = x * x;
  const Term near =
      polynomial(square, {1.0 / 216, -1.0 / 42, 1.0 / 10, -1.0 / 3, 1}) * x * (2 * std::numbers::inv_sqrtpi);
  const Term size = 1 - erfc_of_positive(abs(x));
  const Term negated = -size;
  const Term far = select(less(x, 0), negated, size);
  return select(less(square, 0.1), near, far);
}

Term gelu(Term x) {
  const Term tail = erfc_of_positive(abs(x) * (1 / std::numbers::sqrt2)) * 0.5;
  const Term rest = 1 - tail;
  return select(less(x, 0), tail, rest) * x;
}

// (1 + tanh(y)) / 2 is logistic(2 y).
Term gelu_by_tanh(Term x) {
  constexpr double kFactor = 2 * std::numbers::sqrt2 * std::numbers::inv_sqrtpi;
  return logistic((x * x * (0.044715 * kFactor) + kFactor) * x) * x;
}

Term hard_swish(Term x) { return clamp(x + 3, 0, 6) * x * (1.0 / 6); }

Term abs(Term x) { return maximum(x, -x); }

Term leaky_relu(Term x, Operand slope) {
  const Term leak = x * slope;
  return select(less(x, 0), leak, x);
}

Term floor_divide(Term a, Term b) {
  const Term quotient = a / b;
  if (a.lane() == ir::Lane::F32) return floor(quotient);
  // Truncation went up if the remainder is not zero and differs in sign from the divisor.
  const Term remainder = a - quotient * b;
  const Term is_positive = less(0, remainder);
  const Term is_negative = less(remainder, 0);
  return quotient - select(less(b, 0), is_positive, is_negative);
}

View cast(Builder& builder, const View& input, ElementType type) {
  if (builder.type(input) == type) return input;
  const auto formula = [&](Term x) {
    if (is_float(type)) return convert(x, ir::Lane::F32);
    if (x.lane() == ir::Lane::F32) x = convert(truncate(x), ir::lane_of(type));
    return convert(wrap(x, type), ir::lane_of(type));
  };
  return builder.map("cast", type, formula, input);
}

View softmax(Builder& builder, const View& input, int64_t axis, float beta) {
  const View rows = {input.tensor, around_axis(input.shape, resolve_axis(axis, input.shape.size()))};
  const View peaks = reduce(builder, rows, Shape{1}, ir::Reducer::Maximum);
  const auto weigh = [&](Term x, Term peak) { return exp((x - peak) * beta); };
  const View terms = builder.map("terms", ElementType::F32, weigh, rows, peaks);
  const View sums = reduce(builder, terms, Shape{1}, ir::Reducer::Sum);
  return {builder.map("shares", ElementType::F32, std::divides(), terms, sums).tensor, input.shape};
}

View mean(Builder& builder, const View& input, std::span<const int64_t> axes) {
  const View sums = reduce(builder, input, axes, ir::Reducer::Sum);
  const int64_t count = element_count(input.shape) / element_count(sums.shape);
  return builder.map("mean", builder.type(sums), [&](Term sum) { return sum / count; }, sums);
}

Normalized normalize(Builder& builder, const View& input, std::span<const int64_t> axes, float epsilon) {
  const View average = mean(builder, input, axes);
  const View centered = builder.map("centered", ElementType::F32, std::minus(), input, average);
  const View squares = builder.map("squares", ElementType::F32, [](Term x) { return x * x; }, centered);
  const auto invert = [&](Term variance) { return 1 / sqrt(variance + epsilon); };
  const View inverse = builder.map("inverse_deviation", ElementType::F32, invert, mean(builder, squares, axes));
  return {builder.map("normalized", ElementType::F32, std::multiplies(), centered, inverse), average, inverse};
}

}  // namespace npu::lower
