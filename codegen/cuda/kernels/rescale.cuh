// scalar::rescale in fewer instructions, which matters because it is most of what an 8-bit layer does outside the
// tensor cores. All three take a multiplier that is not negative; codegen/cuda/rescales.cc chooses among them.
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

// The other two take a negative shift, and add a zero point. That and both roundings are one addend of the product.

// For |x| < 2^30, where the upper word of twice the product is the result of the first rounding.
NPU_DEVICE I32 rescale_small(I32 x, I32 multiplier, I32 shift, I32 zero = 0) {
  const I64 addend = I64{(2 * zero + 1) << (-1 - shift)} << 32 | I64{1} << 31;
  return (multiply_add_high(2 * x, multiplier, addend) + (x >> 31)) >> -shift;
}

// Before a ReLU, a result below the zero point need only not be above it. So ties may all go upward.
NPU_DEVICE I32 rescale_above_zero(I32 x, I32 multiplier, I32 shift, I32 zero = 0) {
  const I64 addend = I64{2 * zero + 1} << 31 << (-1 - shift) | I64{1} << 30;
  return multiply_add_high(x, multiplier, addend) >> (-1 - shift);
}

}  // namespace npu::cuda
