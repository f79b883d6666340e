// The element-wise half of one step of a quantized LSTM, as TFLite Micro computes it: all in 16 bits.
#pragma once

#include "codegen/lower/quantized/scaling.h"
#include "codegen/lower/quantized/tables.h"

namespace npu::lower::quantized {

class LstmCell {
 public:
  static constexpr Result kGateInput = {ElementType::I16, {0x1p-12F, 0}};

  // A `clip` of 0 leaves the cell's state unbounded.
  LstmCell(Builder& builder, float cell_scale, float clip, const Result& hidden);

  // From `kGateInput`'s scale to 2^-15.
  Term gate(Term x) const { return logistic_(x, kGateInput.quantization.scale); }
  Term candidate(Term x) const { return tanh_(x, kGateInput.quantization.scale); }

  Term next_cell(Term cell, Term forget_gate, Term input_gate, Term candidate) const;
  Term next_hidden(Term cell, Term output_gate) const;

 private:
  Sigmoid logistic_;
  Sigmoid tanh_;
  float cell_scale_;
  float clip_;
  Result hidden_;
};

}  // namespace npu::lower::quantized
