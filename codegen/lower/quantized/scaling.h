// Turns the real numbers of a quantized model into the integers that its operators compute with.
#pragma once

#include "codegen/lower/builder.h"

namespace npu::lower::quantized {

// A tensor whose integers stand for real numbers.
struct Input {
  View view;
  Quantization quantization;
};

enum class Activation { None, Relu, Relu6, ReluMinus1To1, Relu0To1 };

// What a lowering is to make. The shape follows from the operands.
struct Result {
  ElementType type = ElementType::I8;
  Quantization quantization;
  Activation activation = Activation::None;
};

// A factor of significand * 2^(shift - 31), as a rescale takes it.
struct Multiplier {
  int32_t significand = 0;
  int32_t shift = 0;
};

// A factor below 2^-32 becomes zero, and one of 2^31 or more is an error.
Multiplier quantize_multiplier(double factor);

Term rescale(Term x, double factor);

// A stored value less its zero point.
Term centered(Term x, const Input& input);

// Of an unquantized number.
Term activate(Term x, Activation activation);

// The last steps of most operators, for a number in the result's scale: the zero point, and then the activation.
Term finish(Term x, const Result& result);

// The activation alone, for a value that has the zero point already.
Term activate(Term x, const Result& result);

}  // namespace npu::lower::quantized
