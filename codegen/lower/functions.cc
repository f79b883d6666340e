// The functions of real.h that work on terms.
#include <cmath>
#include <limits>
#include <numbers>

#include "codegen/lower/real.h"

namespace npu::lower {
namespace {

constexpr float kInfinity = std::numeric_limits<float>::infinity();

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

// The nearest whole number is counted in 2^-64 of a turn, so that whole turns wrap away and leave no error.
Term shifted_sine(Term x, int64_t quarter_turns) {
  constexpr int64_t kRadian = 2935890503282001226;
  constexpr double kPi = std::numbers::pi;
  const Term whole = round(x);
  const Term phase = convert(whole, ir::Lane::I64) * kRadian + (quarter_turns << 62);
  const Term start = convert(phase, ir::Lane::F32) * (kPi * 0x1p-63);
  const Term angle = start + (x - whole);
  const Term below_peak = minimum(angle, kPi - angle);
  const Term near = maximum(below_peak, -kPi - angle);
  return polynomial(near * near, {-1.0 / 39916800, 1.0 / 362880, -1.0 / 5040, 1.0 / 120, -1.0 / 6, 1}) * near;
}

Term whole_power(Term x, int64_t exponent) {
  if (exponent < 0) return 1 / whole_power(x, -exponent);
  if (exponent == 0) return less(x, x) + 1;
  if (exponent == 1) return x;
  const Term root = whole_power(x, exponent / 2);
  return exponent % 2 == 0 ? root * root : root * root * x;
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

Term elu(Term x, float alpha) {
  const Term below_zero = (exp(x) - 1) * alpha;
  return select(less(x, 0), below_zero, x);
}

// The IR cannot see a float's bits, so comparisons find the n that brings m = x / 2^n near 1. Then
// log(m) = 2 (s + s^3 / 3 + ...), where s = (m - 1) / (m + 1).
Term log(Term x) {
  Term m = x;
  Term n = less(x, x);
  const auto divide_if = [&](Term condition, int exponent) {
    m = select(condition, m * std::ldexp(1.0, -exponent), m);
    n = n + condition * exponent;
  };
  for (int i = 0; i < 2; ++i) divide_if(less(m, 1), -75);
  for (int exponent = 64; exponent > 0; exponent /= 2)
    divide_if(less(std::ldexp(1 / std::numbers::sqrt2, exponent), m), exponent);
  const Term s = (m - 1) / (m + 1);
  const Term square = s * s;
  const Term series = ((((square * (2.0 / 9) + 2.0 / 7) * square + 2.0 / 5) * square + 2.0 / 3) * square + 2) * s;
  const Term inside = select(less(x, kInfinity), n * std::numbers::ln2 + series, x);
  return select(less(0, x), inside, select(equal(x, 0), -kInfinity, std::numeric_limits<float>::quiet_NaN()));
}

// The quotient makes up for what the sum has rounded off.
Term log_of_one_plus(Term x) {
  const Term sum = x + 1;
  return select(equal(sum, 1), x, log(sum) * (x / (sum - 1)));
}

Term sin(Term x) { return shifted_sine(x, 0); }
Term cos(Term x) { return shifted_sine(x, 1); }

// A negative number has whole powers only, and the odd ones are negative.
Term power(Term x, Term exponent) {
  const Term size = exp(log(abs(x)) * exponent);
  const Term half = exponent * 0.5;
  const Term signed_size = select(equal(floor(half), half), size, -size);
  const Term of_negative =
      select(equal(floor(exponent), exponent), signed_size, std::numeric_limits<float>::quiet_NaN());
  return select(equal(exponent, 0), 1, select(less(x, 0), of_negative, size));
}

bool is_simple_exponent(float exponent) {
  constexpr float kMaxWhole = 64;
  return std::abs(exponent) == 0.5F || (std::abs(exponent) <= kMaxWhole && exponent == std::floor(exponent));
}

Term simple_power(Term x, float exponent) {
  if (std::abs(exponent) != 0.5F) return whole_power(x, static_cast<int64_t>(exponent));
  return exponent > 0 ? sqrt(x) : 1 / sqrt(x);
}

Term ceil(Term x) { return -floor(-x); }
Term sign(Term x) { return select(less(0, x), 1, select(less(x, 0), -1, x)); }

// From 2^23 on, every float is whole.
Term round_to_even(Term x) {
  return select(less(abs(x), 0x1p23), convert(convert(x, ir::Lane::I32), ir::Lane::F32), x);
}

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

Term at_most(Term a, Term b) {
  const Term is_less = less(a, b);
  return is_less + equal(a, b);
}

}  // namespace npu::lower
