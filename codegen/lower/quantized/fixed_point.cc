#include "codegen/lower/quantized/fixed_point.h"

#include <numbers>

namespace npu::lower::quantized {
namespace {

// For a Q0 in [-1/4, 0), by the Taylor series around -1/8.
int32_t exp_near_zero(int32_t argument) {
  const int32_t x = argument + to_fixed(0.125, 0);
  const int32_t x2 = multiply_high(x, x);
  const int32_t x3 = multiply_high(x2, x);
  const int32_t x4 = multiply_high(x2, x2);
  const int32_t higher_terms =
      shift_right_rounding(multiply_high(shift_right_rounding(x4, 2) + x3, to_fixed(1.0 / 3, 0)) + x2, 1);
  const int32_t at_center = to_fixed(std::exp(-0.125), 0);
  return at_center + multiply_high(at_center, x + higher_terms);
}

// From a Q0 in [1/2, 1) to a Q2, by Newton's method. The first estimate is the straight line that strays least.
template <typename Number>
Number reciprocal(Number x) {
  Number estimate = multiply_high(x, to_fixed(-32.0 / 17, 2)) + to_fixed(48.0 / 17, 2);
  for (int step = 0; step < 3; ++step) {
    const Number error = to_fixed(1, 2) - multiply_high(x, estimate);
    estimate = estimate + shift_left_saturating(multiply_high(estimate, error), 2);
  }
  return estimate;
}

// 2 / (1 + exp(-|argument|)) as a Q2.
int32_t twice_logistic(int32_t argument, int integer_bits) {
  return reciprocal(exp_of_negative(-std::abs(argument), integer_bits) / 2 + to_fixed(0.5, 0));
}

}  // namespace

// Each bit of the argument's whole quarters contributes one factor.
int32_t exp_of_negative(int32_t argument, int integer_bits) {
  if (argument == 0) return scalar::kMax;
  const int32_t quarter = to_fixed(0.25, integer_bits);
  const int32_t remainder = (argument & (quarter - 1)) - quarter;
  const int32_t quarters = (remainder - argument) / quarter;
  int32_t result = exp_near_zero(scalar::shift_left(remainder, integer_bits));
  for (int32_t bit = 1; bit <= quarters; bit *= 2) {
    if ((quarters & bit) != 0) result = multiply_high(result, to_fixed(std::exp(-0.25 * bit), 0));
  }
  return result;
}

int32_t fixed_logistic(int32_t argument) {
  if (argument == 0) return to_fixed(0.5, 0);
  const int32_t of_magnitude = shift_left_saturating(twice_logistic(argument, 4), 1);
  return argument > 0 ? of_magnitude : scalar::kMax - of_magnitude;
}

// tanh(x) = 2 logistic(2 x) - 1, and a Q4 doubles when it is read as a Q5.
int32_t fixed_tanh(int32_t argument) {
  if (argument == 0) return 0;
  const int32_t of_magnitude = shift_left_saturating(twice_logistic(argument, 5) - to_fixed(1, 2), 2);
  return argument > 0 ? of_magnitude : -of_magnitude;
}

Term reciprocal_of_significand(Term x) {
  return shift_left_saturating(reciprocal(x << (count_leading_zeros(x) - 1)), 1);
}

// With x = r * 2^power, where r is near 2^-1/4, a rational function gives the logarithm of r * 2^1/4. Two powers are
// tried: that of x, and that of x / sqrt(2).
Term fixed_log(Term x) {
  const double root = std::sqrt(std::numbers::sqrt2);
  const int32_t center = to_fixed(1 / root, 0);
  const int32_t root_of_half = to_fixed(1 / std::numbers::sqrt2, 0);
  const Term zeros = count_leading_zeros(x);
  const Term lowered_zeros = count_leading_zeros(multiply_high(x, root_of_half));
  const Term raised = shift_left_saturating(multiply_high(x << (zeros - 1), root_of_half), 1);
  const Term r = minimum(raised, shift_left_saturating(x, lowered_zeros - 1));
  const Term quarters = 49 - zeros * 4;
  const Term power = maximum(quarters, 51 - lowered_zeros * 4) * to_fixed(0.25, 6);

  const Term mean = (r >> 1) + (center + 1) / 2;
  const Term q = (r - center) * 2;
  const Term square = multiply_high(q, q);
  const Term cubic = multiply_high(multiply_high(q, square), to_fixed(11.0 / 240 * root, 0));
  const Term numerator = cubic + multiply_high(q, r);
  const Term series = multiply_high(square, to_fixed(root / 20, 0)) + q + to_fixed(2 / root - root, 0);
  const Term linear = multiply_high(q, to_fixed(root / 4, 0));
  const Term denominator_less_one = linear + multiply_high(mean, series);
  const Term inverse = shift_left_saturating(reciprocal((denominator_less_one >> 1) + to_fixed(0.5, 0)), 1);
  const Term of_r = multiply_high(shift_right_rounding(numerator, 6), inverse);
  return shift_left_saturating(of_r + multiply_high(power, to_fixed(std::numbers::ln2, 0)), 1);
}

// A power of four brings x into [1/4, 1) as a Q3, where five steps of Newton's method start from 1.
InverseRoot inverse_root(Term x) {
  const Term bit_pairs = ((count_leading_zeros(x) - 1) >> 1) - 1;
  const Term lowered = x >> 2;
  const Term raised = x << (bit_pairs * 2);
  const Term half = shift_right_rounding(select(less(bit_pairs, 0), lowered, raised) >> 1, 1);

  Term estimate = shift_left_saturating(to_fixed(1.5, 6) - multiply_high(half, to_fixed(1, 3)), 3);
  for (int step = 1; step < 5; ++step) {
    const Term cube = shift_left_saturating(multiply_high(multiply_high(estimate, estimate), estimate), 6);
    const Term more = multiply_high(estimate, to_fixed(1.5, 3));
    estimate = shift_left_saturating(more - multiply_high(half, cube), 3);
  }
  const Term root = multiply_high(estimate, to_fixed(1 / std::numbers::sqrt2, 0));
  const Term shift = bit_pairs - 11;
  const Term is_small = less(x, 2);
  return {select(is_small, scalar::kMax, root << maximum(shift, 0)), clamp(shift, -12, 0)};
}

}  // namespace npu::lower::quantized
