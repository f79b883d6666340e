// Softmax in fixed point, as five operators over [rows, length]:
//
//   peak       = the greatest x of each row
//   term       = exp(x - peak), looked up, and narrowed so that a row of them can be summed
//   sum        = the sum of each row's terms
//   reciprocal = 1 / sum, by Newton's method, but for a power of two
//   result     = exp(x - peak) * reciprocal, shifted by that power
//
// Below, Qn is a 32-bit number with n bits before the binary point. The steps, and so each rounding, are TFLite
// Micro's.
#include <algorithm>
#include <cmath>

#include "codegen/lower/old_builder.h"
#include "support/arithmetic/scalar.h"
#include "support/base/diagnostic.h"

namespace npu::lower {
namespace {

using ir::Opcode;

constexpr int kExponentBits = 5;  // The argument of exp is a Q5,
constexpr int kSumBits = 12;      // and the sum a Q12.

int32_t to_fixed(double real, int integer_bits) { return std::lround(std::ldexp(real, 31 - integer_bits)); }

// For a Q0 in [-1/4, 0), by the Taylor series around -1/8.
int32_t exp_near_zero(int32_t argument) {
  using scalar::multiply_high, scalar::shift_right_rounding;
  const int32_t x = argument + to_fixed(0.125, 0);
  const int32_t x2 = multiply_high(x, x);
  const int32_t x3 = multiply_high(x2, x);
  const int32_t x4 = multiply_high(x2, x2);
  const int32_t higher_terms =
      shift_right_rounding(multiply_high(shift_right_rounding(x4, 2) + x3, to_fixed(1.0 / 3, 0)) + x2, 1);
  const int32_t at_center = to_fixed(std::exp(-0.125), 0);
  return at_center + multiply_high(at_center, x + higher_terms);
}

// From a Q5 that is not positive to a Q0. Each bit of the argument's whole quarters contributes one factor.
int32_t exp_of_negative(int32_t argument) {
  if (argument == 0) return scalar::kMax;
  const int32_t quarter = to_fixed(0.25, kExponentBits);
  const int32_t remainder = (argument & (quarter - 1)) - quarter;
  const int32_t quarters = (remainder - argument) / quarter;
  int32_t result = exp_near_zero(scalar::shift_left(remainder, kExponentBits));
  for (int32_t bit = 1; bit <= quarters; bit *= 2) {
    if ((quarters & bit) != 0) result = scalar::multiply_high(result, to_fixed(std::exp(-0.25 * bit), 0));
  }
  return result;
}

// Entry d is exp(-d * step) as a Q0, or 0 where the argument might not fit a Q5.
std::vector<int32_t> tabulate_exp(double step) {
  const Multiplier to_argument =
      quantize_multiplier(std::min<double>(std::ldexp(step, 31 - kExponentBits), scalar::kMax));
  const double farthest = std::ldexp((1 << kExponentBits) - 1, 31 - kExponentBits - to_argument.shift);
  std::vector<int32_t> table(256);
  for (int32_t distance = 0; distance < std::ssize(table) && distance <= farthest; ++distance) {
    table[distance] = exp_of_negative(scalar::rescale(-distance, to_argument.significand, to_argument.shift));
  }
  return table;
}

ir::Operator look_up_exp(const ir::View& rows, const ir::View& peaks, const ir::View& table) {
  ir::Operator op = start_map(rows);
  const ir::NodeId x = op.expression.result();
  const ir::NodeId distance = op.expression.apply(Opcode::Subtract, read_side(op, peaks), x);
  op.sides.push_back(table);
  op.expression.table(static_cast<int>(op.sides.size()) - 1, distance);
  return op;
}

ir::Operator reduce_rows(const ir::View& rows, ir::Reducer reducer) {
  return start_core(ir::Reduction{{rows.tensor, {rows.shape[0], rows.shape[1], 1}}, reducer}, {rows.shape[0], 1, 1});
}

ir::View as_column(const ir::View& view) { return {view.tensor, {view.shape[0], 1}}; }

// Scales each sum by a power of two into [1, 2), and gives the reciprocal of that as a Q0.
ir::Operator reciprocal(const ir::View& sums) {
  ir::Operator op = start_map(sums);
  ir::Expression& expression = op.expression;
  const ir::NodeId sum = expression.result();
  const ir::NodeId headroom = apply_constant(op, Opcode::Subtract, expression.apply(Opcode::CountLeadingZeros, sum), 1);
  const ir::NodeId half = expression.apply(Opcode::ShiftLeft, sum, headroom);

  // The estimates are Q2s of 1 / half. The first is the straight line that strays least from it.
  ir::NodeId estimate = apply_constant(op, Opcode::MultiplyHigh, half, to_fixed(-32.0 / 17, 2));
  estimate = apply_constant(op, Opcode::Add, estimate, to_fixed(48.0 / 17, 2));
  const ir::NodeId one = expression.constant(to_fixed(1, 2));
  for (int step = 0; step < 3; ++step) {
    const ir::NodeId error =
        expression.apply(Opcode::Subtract, one, expression.apply(Opcode::MultiplyHigh, half, estimate));
    const ir::NodeId correction = expression.apply(Opcode::MultiplyHigh, estimate, error);
    estimate = expression.apply(Opcode::Add, estimate, apply_constant(op, Opcode::ShiftLeftSaturating, correction, 2));
  }
  apply_constant(op, Opcode::ShiftLeftSaturating, estimate, 1);
  return op;
}

// Goes on from exp(x - peak) to the result.
void normalize(ir::Operator& op, const ir::View& sums, const ir::View& reciprocals, ElementType type) {
  ir::Expression& expression = op.expression;
  const ir::NodeId term = expression.result();
  const ir::NodeId share = expression.apply(Opcode::MultiplyHigh, term, read_side(op, reciprocals));
  const ir::NodeId zeros = expression.apply(Opcode::CountLeadingZeros, read_side(op, sums));
  const ir::NodeId shift =
      expression.apply(Opcode::Subtract, expression.constant(kSumBits + 31 - 8 * byte_size(type)), zeros);
  apply_constant(op, Opcode::Add, expression.apply(Opcode::ShiftRightRounding, share, shift), value_range(type).min);
}

void check_spreads_over_type(const Result& result) {
  const Interval range = value_range(result.type);
  const int64_t steps = range.max - range.min + 1;
  const auto [scale, zero_point] = result.quantization;
  if (std::abs(scale * steps - 1) > 0.001 || zero_point != range.min) {
    fail("its result has scale {} and zero point {}, not 1/{} and {}", scale, zero_point, steps, range.min);
  }
}

}  // namespace

ir::TensorId softmax(ir::Graph& graph, ir::TensorId input, float beta, const Result& result) {
  const Shape shape = graph[input].type.shape;
  if (shape.empty()) fail("its input has no dimensions");
  if (!std::isfinite(beta) || beta <= 0) fail("its beta is {}, not a positive number", beta);
  check_spreads_over_type(result);

  OldBuilder builder(graph, result);
  const ir::View rows = {input, {element_count(shape) / shape.back(), shape.back()}};
  const std::vector<int32_t> exps = tabulate_exp(static_cast<double>(beta) * graph[input].quantization.value().scale);
  const ir::View table = builder.constant("exp", {ElementType::I32, {std::ssize(exps)}}, exps);
  const ir::View peaks = builder.step("peaks", graph[input].type.element, reduce_rows(rows, ir::Reducer::Maximum));

  ir::Operator narrow = look_up_exp(rows, as_column(peaks), table);
  apply_constant(narrow, Opcode::ShiftRightRounding, narrow.expression.result(), kSumBits);
  const ir::View terms = builder.step("terms", ElementType::I32, std::move(narrow));
  const ir::View sums = builder.step("sums", ElementType::I32, reduce_rows(terms, ir::Reducer::Sum));
  const ir::View reciprocals = builder.step("reciprocals", ElementType::I32, reciprocal(sums));

  ir::Operator last = look_up_exp(rows, as_column(peaks), table);
  normalize(last, as_column(sums), as_column(reciprocals), result.type);
  return builder.finish(std::move(last), shape);
}

}  // namespace npu::lower
