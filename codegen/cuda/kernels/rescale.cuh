// scalar::rescale in fewer instructions, which matters because it is most of what an 8-bit layer does outside the
// tensor cores. They take a multiplier that is not negative; codegen/cuda/rescales.cc chooses among them.
#pragma once

#include "codegen/cuda/kernels/machine.cuh"

namespace npu::cuda {

// It shifts right by all but one bit, and rounds on the last. Stepping a negative product down first turns ties upward
// into ties away from zero.
NPU_DEVICE I32 rescale_any(I32 x, I32 multiplier, I32 shift) {
  const I32 left = scalar::maximum(shift, 0);
  const I32 rounds = shift < 0 ? 1 : 0;
  const I32 product = static_cast<I32>((I64{x << left} * multiplier + (1 << 30)) >> 31);
  const I32 halves = (product + (product >> 31 & -rounds)) >> (left - shift - rounds);
  return (halves + rounds) >> rounds;
}

// With a multiplier of one half and no shift, as one side of each quantized addition has. `x` is not the greatest I32.
NPU_DEVICE I32 rescale_by_half(I32 x) { return (x + 1) >> 1; }

// The other two take a negative shift, and add a zero point. That and both roundings are one addend of the product.

// For |x| < 2^30, where the upper word of twice the product is the result of the first rounding.
NPU_DEVICE I32 rescale_small(I32 x, I32 multiplier, I32 shift, I32 zero = 0) {
  const I64 addend = I64{(2 * zero + 1) << (-1 - shift)} << 32 | I64{1} << 31;
  const I32 doubled = scalar::add(x, x);
  return (multiply_add_high(doubled, multiplier, addend) + (doubled >> 31)) >> -shift;
}

// Before a ReLU, a result below the zero point need only not be above it. So ties may all go upward.
NPU_DEVICE I32 rescale_above_zero(I32 x, I32 multiplier, I32 shift, I32 zero = 0) {
  const I64 addend = I64{2 * zero + 1} << 31 << (-1 - shift) | I64{1} << 30;
  return multiply_add_high(x, multiplier, addend) >> (-1 - shift);
}

// Where neither `x - low` nor `high - low` wraps around, and the second is not negative. A zero point is usually
// subtracted next, and takes up the addition.
NPU_DEVICE I32 clamp_small(I32 x, I32 low, I32 high) { return add_and_clamp(x, -low, high - low) + low; }

}  // namespace npu::cuda
