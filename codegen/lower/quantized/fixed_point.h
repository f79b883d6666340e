// Functions on fixed-point numbers, where Qn is a 32-bit number with n bits before the binary point.
//
// Their steps, and so each rounding, are TFLite Micro's. Those on integers fill tables in the compiler, and those on
// terms run with the model.
#pragma once

#include <cmath>

#include "codegen/lower/term.h"
#include "support/arithmetic/scalar.h"

namespace npu::lower::quantized {

using scalar::multiply_high, scalar::shift_left_saturating, scalar::shift_right_rounding;

inline Term multiply_high(Term a, Operand b) { return apply(ir::Opcode::MultiplyHigh, a, b); }
inline Term shift_left_saturating(Term x, Operand count) { return apply(ir::Opcode::ShiftLeftSaturating, x, count); }
inline Term shift_right_rounding(Term x, Operand count) { return apply(ir::Opcode::ShiftRightRounding, x, count); }
inline Term count_leading_zeros(Term x) { return apply(ir::Opcode::CountLeadingZeros, x); }

inline int32_t to_fixed(double real, int integer_bits) { return std::lround(std::ldexp(real, 31 - integer_bits)); }

// A Q0, from an argument that is not positive and has at most five integer bits.
int32_t exp_of_negative(int32_t argument, int integer_bits);

// Both go from a Q4 to a Q0.
int32_t fixed_logistic(int32_t argument);
int32_t fixed_tanh(int32_t argument);

// Scales a positive number by a power of two into [1, 2), and gives the reciprocal of that as a Q0.
Term reciprocal_of_significand(Term x);

// The natural logarithm of a Q12 that is at least 1, as a Q5.
Term fixed_log(Term x);

// 1 / sqrt(x) for an integer, in the form that a rescale takes. Below 2, it is 1.
struct InverseRoot {
  Term significand;
  Term shift;
};

InverseRoot inverse_root(Term x);

}  // namespace npu::lower::quantized
