// Finds the integer arithmetic in a model that is written in floats between quantize and dequantize steps.
//
// Dequantizing computes nothing: it notes a `Scaling` on the integers. An operator that can work on the integers does
// so, and gives its result a scaling in turn; any other asks for the floats. Quantizing then has little left to do.
//
//   dequantize -> Conv -> Relu -> quantize      sums in i32, one multiply in f32, a clamp
//   dequantize -> MaxPool -> quantize           a pool of bytes, if the two steps are alike
//   dequantize -> Erf -> Add -> quantize        a table, worked out now
#pragma once

#include "codegen/import/onnx/layout.h"

namespace npu::onnx {

using lower::Term;
using Terms = std::span<const Term>;
using Formula = std::function<Term(Terms)>;

// The parameters of a quantize or dequantize step. Both broadcast to its input, and the zero point has the integers'
// type.
struct Grid {
  Value scale;
  Value zero;
};

Value dequantize(Builder& builder, const Value& integers, const Grid& grid);
Value quantize(Builder& builder, const Value& value, const Grid& grid);

// The same value without a coding, in the same order.
Value decoded(Builder& builder, const Value& value);

// The same value, decoded if its elements cannot be moved about without changing their meaning.
Value movable(Builder& builder, const Value& value);

// The decoded elements, in the model's order.
View elements(Builder& builder, const Value& value);

// One extent may be -1.
Value reshaped(Builder& builder, const Value& value, const Shape& shape);

// Whether it is stored in 8 or 16 bits, with one known scale and zero point and no clamp.
bool is_simply_quantized(const Builder& builder, const Value& value);
bool are_coded_alike(const Builder& builder, const Value& a, const Value& b);

// The input whose order the others should take: the dearest to move, and among equals one that a core has laid out.
const Value& find_leader(const Builder& builder, const std::vector<Value>& inputs);

// The inputs broadcast against each other, and `formula` gets their decoded elements.
Value map(Builder& builder, ElementType type, const std::vector<Value>& inputs, const Formula& formula);

// On floats. These keep a scaling where they can.
Value add(Builder& builder, const Value& a, const Value& b);
Value multiply(Builder& builder, const Value& a, const Value& b);
Value clip(Builder& builder, const Value& value, float low, float high);

// Adds i32s to the stored integers of `sums`, whose scale they share.
Value add_to_sums(Builder& builder, const Value& sums, const Value& addend);

}  // namespace npu::onnx
