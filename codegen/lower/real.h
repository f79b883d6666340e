// Operators on unquantized numbers that all frameworks define alike. They take floats, unless noted.
#pragma once

#include "codegen/lower/builder.h"

namespace npu::lower {

// Each is within a millionth of the true value; for `erf`, `elu` and the GELUs, of that or of 1, whichever is greater.
Term logistic(Term x);
Term tanh(Term x);
Term erf(Term x);
Term gelu(Term x);
Term gelu_by_tanh(Term x);
Term hard_swish(Term x);
Term elu(Term x, float alpha);
Term log(Term x);
Term log_of_one_plus(Term x);

// Within a millionth of 1, for angles up to 10^12.
Term sin(Term x);
Term cos(Term x);

Term ceil(Term x);
Term round_to_even(Term x);

// A simple exponent is a half or a small whole number, and needs no logarithm. Integers may take a whole one.
Term power(Term x, Term exponent);
bool is_simple_exponent(float exponent);
Term simple_power(Term x, float exponent);

// These take integers too.
Term abs(Term x);
Term sign(Term x);
Term leaky_relu(Term x, Operand slope);
Term floor_divide(Term a, Term b);

// With `less` and `equal`, the six comparisons. Only `unequal` is true of a NaN.
inline Term greater(Term a, Term b) { return less(b, a); }
inline Term unequal(Term a, Operand b) { return 1 - equal(a, b); }
Term at_most(Term a, Term b);
inline Term at_least(Term a, Term b) { return at_most(b, a); }

// As in C: a float loses its fraction, and an integer its high bits. Past the range of i32 or i64, a float saturates.
View cast(Builder& builder, const View& input, ElementType type);

View softmax(Builder& builder, const View& input, int64_t axis, float beta = 1);
View log_softmax(Builder& builder, const View& input, int64_t axis);

struct Accumulation {
  bool is_exclusive = false;  // Each sum leaves out its own element.
  bool is_reversed = false;
};

// These two take any type. The first adds an axis, along which each index, if it lies inside, chooses where `on` is.
View one_hot(Builder& builder, const View& indices, int64_t axis, int64_t depth, const View& on, const View& off);
View cumulative_sum(Builder& builder, const View& input, int64_t axis, Accumulation accumulation);

// The axes are left with an extent of 1.
View mean(Builder& builder, const View& input, std::span<const int64_t> axes);

struct Normalized {
  View result;  // (x - mean) / sqrt(variance + epsilon)
  View mean;
  View inverse_deviation;
};

Normalized normalize(Builder& builder, const View& input, std::span<const int64_t> axes, float epsilon);

}  // namespace npu::lower
