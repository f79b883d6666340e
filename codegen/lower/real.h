// Operators on unquantized numbers that all frameworks define alike. They take floats, unless noted.
#pragma once

#include "codegen/lower/builder.h"

namespace npu::lower {

// Each is within a millionth of the true value; for `erf` and the GELUs, of that or of 1, whichever is greater.
Term logistic(Term x);
Term tanh(Term x);
Term erf(Term x);
Term gelu(Term x);
Term gelu_by_tanh(Term x);
Term hard_swish(Term x);

// These take integers too.
Term abs(Term x);
Term leaky_relu(Term x, Operand slope);
Term floor_divide(Term a, Term b);

// As in C: a float loses its fraction, and an integer its high bits. Past the range of i32 or i64, a float saturates.
View cast(Builder& builder, const View& input, ElementType type);

View softmax(Builder& builder, const View& input, int64_t axis, float beta = 1);

// The axes are left with an extent of 1.
View mean(Builder& builder, const View& input, std::span<const int64_t> axes);

struct Normalized {
  View result;  // (x - mean) / sqrt(variance + epsilon)
  View mean;
  View inverse_deviation;
};

Normalized normalize(Builder& builder, const View& input, std::span<const int64_t> axes, float epsilon);

}  // namespace npu::lower
