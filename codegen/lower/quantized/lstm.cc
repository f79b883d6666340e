#include "codegen/lower/quantized/lstm.h"

#include <algorithm>
#include <cmath>

namespace npu::lower::quantized {
namespace {

constexpr double kGateScale = 0x1p-15;

Term saturate(Term x) { return clamp(x, INT16_MIN, INT16_MAX); }

}  // namespace

LstmCell::LstmCell(Builder& builder, float cell_scale, float clip, const Result& hidden)
    : logistic_(builder, Sigmoid::Kind::Logistic),
      tanh_(builder, Sigmoid::Kind::Tanh),
      cell_scale_(cell_scale),
      clip_(clip),
      hidden_(hidden) {}

Term LstmCell::next_cell(Term cell, Term forget_gate, Term input_gate, Term candidate) const {
  const Term kept = rescale(forget_gate * cell, kGateScale);
  const Term sum = kept + saturate(rescale(input_gate * candidate, kGateScale * kGateScale / cell_scale_));
  if (!(clip_ > 0)) return sum;
  const auto bound = static_cast<int32_t>(std::min<double>(double{clip_} / cell_scale_, INT16_MAX));
  return clamp(sum, -bound, bound);
}

// Converters give the cell a scale that is a power of two, and any other is taken as the nearest one.
Term LstmCell::next_hidden(Term cell, Term output_gate) const {
  const Term squashed = tanh_(cell, std::exp2(std::round(std::log2(cell_scale_))));
  return finish(rescale(squashed * output_gate, kGateScale * kGateScale / hidden_.quantization.scale), hidden_);
}

}  // namespace npu::lower::quantized
