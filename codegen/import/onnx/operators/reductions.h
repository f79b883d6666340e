// What pools and reductions share: both can work on a quantized tensor's integers.
#pragma once

#include "codegen/import/onnx/node.h"

namespace npu::onnx {

// Settled, and decoded unless it is simply quantized.
Value reducible(Builder& builder, const Value& value);

// The same, and also decoded if so many terms could overflow an i32.
Value summable(Builder& builder, const Value& value, int64_t terms);

// From sums of `terms` stored elements each of a summable float `input`, to the sums of its values over `divisors`.
// The two are i32s: scalars, or of the sums' rank.
Value divide_sums(Builder& builder, const Value& input, const View& sums, const View& terms, const View& divisors);

// The axes are left with an extent of 1.
Value average(Builder& builder, const Value& value, const Shape& axes);
Value extreme(Builder& builder, const Value& value, const Shape& axes, ir::Reducer reducer);

}  // namespace npu::onnx
