// How a sum or a product is brought to the scale of its result.
#pragma once

#include "isa/ethos_u/operations.h"

namespace npu::ethos_u {

struct Scale {
  int64_t multiplier = 1;
  int64_t shift = 0;
};

// value * multiplier / 2^shift. Rounding twice gives what `scalar::rescale` does, for values and multipliers of any
// size.
inline int64_t apply(const Scale& scale, Rounding rounding, int64_t value) {
  using isa::formula::Wide;
  constexpr int64_t kFirstShift = 31;
  constexpr int64_t kFirstHalf = int64_t{1} << (kFirstShift - 1);
  const Wide unit = Wide{1} << scale.shift;
  Wide nudge = unit >> 1;
  if (rounding == Rounding::Truncate) nudge = value < 0 ? unit - 1 : 0;
  if (rounding == Rounding::Twice && scale.shift > kFirstShift) nudge += value < 0 ? -kFirstHalf : kFirstHalf;
  return isa::formula::narrow((Wide{value} * scale.multiplier + nudge) >> scale.shift);
}

// That of `NPU_SET_OFM_SCALE`, if it is in use.
inline Scale global_scale(const Registers& r) {
  return r.ofm_precision_scaling == OutputScaling::Global ? Scale{r.ofm_scale_scale, r.ofm_scale_shift} : Scale{};
}

// What an accumulator keeps of a sum.
inline int64_t wrap(AccumulatorType type, int64_t sum) {
  const int unused_bits = type == AccumulatorType::Int40 ? 24 : 32;
  return static_cast<int64_t>(static_cast<uint64_t>(sum) << unused_bits) >> unused_bits;
}

}  // namespace npu::ethos_u
