// What becomes of every operation's results once they are scaled:
//
//   tanh or sigmoid --> + zero point --> clamp --> look-up table --> OFM
#pragma once

#include "emu/ethos_u/feature_map.h"

namespace npu::ethos_u {

class Output {
 public:
  explicit Output(Machine& m);

  int64_t count() const { return element_count(clamped_.shape); }

  void write(Values scaled);

  // For one who has done the first three steps, which is possible only without a curve.
  bool has_curve() const;
  const TensorType& clamped_type() const { return clamped_; }
  int64_t zero() const { return zero_; }
  const Interval& bounds() const { return bounds_; }
  void write_clamped(Array clamped);

 private:
  Array look_up(const Array& indices);

  Machine& m_;
  ElementType type_;
  TensorType clamped_;
  int64_t zero_;
  Interval bounds_;
};

}  // namespace npu::ethos_u
