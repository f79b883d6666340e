// Functions of 16-bit numbers, by straight lines between the entries of a small table. The entries and the roundings
// are TFLite Micro's.
#pragma once

#include "codegen/lower/builder.h"

namespace npu::lower::quantized {

// Any function, from 513 samples that span the input's whole range. The result's zero point is taken as 0.
class Curve {
 public:
  Curve(Builder& builder, const std::function<float(float)>& function, Quantization input, float result_scale);
  Term operator()(Term x) const;

 private:
  View samples_;
};

// The logistic function and tanh, to a scale of 2^-15.
class Sigmoid {
 public:
  enum class Kind { Logistic, Tanh };

  Sigmoid(Builder& builder, Kind kind);
  Term operator()(Term x, double input_scale) const;

 private:
  Kind kind_;
  int fraction_bits_;  // Of a position in the tables.
  View heights_;
  View slopes_;
};

}  // namespace npu::lower::quantized
