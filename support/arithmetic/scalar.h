// The one definition of arithmetic, shared by the reference interpreter, the emulator and the CUDA kernels.
// Every function gives a result for every argument. It includes nothing, because NVRTC has no standard headers.
//
// The functions on 32-bit integers come first. Those on 64-bit integers and on floats have the same names, in the
// namespaces `i64` and `f32`, so that no conversion can pick one by accident.
#pragma once

#ifdef __CUDACC__
#define NPU_SCALAR __host__ __device__ constexpr
#define NPU_FLOAT __host__ __device__ inline
#else
#define NPU_SCALAR constexpr
#define NPU_FLOAT inline
#endif

// The intrinsics keep NVRTC from joining a product and a sum. A host compiler needs -ffp-contract=off for that.
#ifdef __CUDA_ARCH__
#define NPU_GPU_OR_HOST(gpu, host) gpu
#else
#define NPU_GPU_OR_HOST(gpu, host) host
#endif

namespace npu::scalar {

using I32 = int;
using U32 = unsigned;
using I64 = long long;
using U64 = unsigned long long;

constexpr I32 kMin = -0x7fffffff - 1;
constexpr I32 kMax = 0x7fffffff;

NPU_SCALAR I32 minimum(I32 a, I32 b) { return a < b ? a : b; }
NPU_SCALAR I32 maximum(I32 a, I32 b) { return a > b ? a : b; }
NPU_SCALAR I32 clamp(I32 x, I32 low, I32 high) { return minimum(maximum(x, low), high); }
NPU_SCALAR I32 saturate(I64 x) { return x < kMin ? kMin : x > kMax ? kMax : static_cast<I32>(x); }

// These three wrap around, as accumulators do.
NPU_SCALAR I32 add(I32 a, I32 b) { return static_cast<I32>(static_cast<U32>(a) + static_cast<U32>(b)); }
NPU_SCALAR I32 subtract(I32 a, I32 b) { return static_cast<I32>(static_cast<U32>(a) - static_cast<U32>(b)); }
NPU_SCALAR I32 multiply(I32 a, I32 b) { return static_cast<I32>(static_cast<U32>(a) * static_cast<U32>(b)); }

// A comparison gives 1 or 0.
NPU_SCALAR I32 less(I32 a, I32 b) { return a < b ? 1 : 0; }
NPU_SCALAR I32 equal(I32 a, I32 b) { return a == b ? 1 : 0; }
NPU_SCALAR I32 select(I32 condition, I32 a, I32 b) { return condition != 0 ? a : b; }

// a / b, toward zero. It wraps around, and dividing by zero gives zero.
NPU_SCALAR I32 divide(I32 a, I32 b) { return b == 0 ? 0 : b == -1 ? subtract(0, a) : a / b; }

// a / b, to nearest with ties away from zero. It saturates, and dividing by zero gives zero.
NPU_SCALAR I32 divide_rounding(I32 a, I32 b) {
  if (b == 0) return 0;
  const U32 dividend = a < 0 ? 0U - static_cast<U32>(a) : static_cast<U32>(a);
  const U32 divisor = b < 0 ? 0U - static_cast<U32>(b) : static_cast<U32>(b);
  const I64 magnitude = (dividend + divisor / 2) / divisor;
  return saturate((a < 0) == (b < 0) ? magnitude : -magnitude);
}

// In the four shifts, a count outside 0 to 31 shifts every bit out.
NPU_SCALAR bool shifts_everything_out(I32 count) { return static_cast<U32>(count) > 31; }

NPU_SCALAR I32 shift_left(I32 x, I32 count) {
  return shifts_everything_out(count) ? 0 : static_cast<I32>(static_cast<U32>(x) << count);
}

NPU_SCALAR I32 shift_left_saturating(I32 x, I32 count) {
  return saturate(x * (I64{1} << (shifts_everything_out(count) ? 31 : count)));
}

// x / 2^count, downward.
NPU_SCALAR I32 shift_right(I32 x, I32 count) { return x >> (shifts_everything_out(count) ? 31 : count); }

// x / 2^count, to nearest with ties away from zero.
NPU_SCALAR I32 shift_right_rounding(I32 x, I32 count) {
  if (shifts_everything_out(count)) return 0;
  const U32 mask = (1U << count) - 1;
  const U32 threshold = (mask >> 1) + (x < 0 ? 1 : 0);
  return (x >> count) + ((static_cast<U32>(x) & mask) > threshold ? 1 : 0);
}

// a * b / 2^31, to nearest with ties upward: the product of two fractions in [-1, 1). Only -1 * -1 saturates.
NPU_SCALAR I32 multiply_high(I32 a, I32 b) {
  if (a == kMin && b == kMin) return kMax;
  return static_cast<I32>((I64{a} * b + (1 << 30)) >> 31);
}

// x * multiplier * 2^(shift - 31), rounded twice as TFLite Micro does: after the product, and after the shift.
NPU_SCALAR I32 rescale(I32 x, I32 multiplier, I32 shift) {
  return shift_right_rounding(multiply_high(shift_left(x, maximum(shift, 0)), multiplier),
                              subtract(0, minimum(shift, 0)));
}

NPU_SCALAR I32 count_leading_zeros(I32 x) {
  U32 bits = static_cast<U32>(x);
  I32 zeros = 32;
  for (I32 step = 16; step > 0; step /= 2) {
    if (bits >> step == 0) continue;
    bits >>= step;
    zeros -= step;
  }
  return zeros - static_cast<I32>(bits);
}

namespace i64 {

constexpr I64 kMin = -0x7fffffffffffffffLL - 1;
constexpr I64 kMax = 0x7fffffffffffffffLL;

NPU_SCALAR I64 minimum(I64 a, I64 b) { return a < b ? a : b; }
NPU_SCALAR I64 maximum(I64 a, I64 b) { return a > b ? a : b; }
NPU_SCALAR I64 clamp(I64 x, I64 low, I64 high) { return minimum(maximum(x, low), high); }
NPU_SCALAR I64 add(I64 a, I64 b) { return static_cast<I64>(static_cast<U64>(a) + static_cast<U64>(b)); }
NPU_SCALAR I64 subtract(I64 a, I64 b) { return static_cast<I64>(static_cast<U64>(a) - static_cast<U64>(b)); }
NPU_SCALAR I64 multiply(I64 a, I64 b) { return static_cast<I64>(static_cast<U64>(a) * static_cast<U64>(b)); }
NPU_SCALAR I64 divide(I64 a, I64 b) { return b == 0 ? 0 : b == -1 ? subtract(0, a) : a / b; }
NPU_SCALAR I64 less(I64 a, I64 b) { return a < b ? 1 : 0; }
NPU_SCALAR I64 equal(I64 a, I64 b) { return a == b ? 1 : 0; }
NPU_SCALAR I64 select(I64 condition, I64 a, I64 b) { return condition != 0 ? a : b; }

NPU_SCALAR bool shifts_everything_out(I64 count) { return static_cast<U64>(count) > 63; }
NPU_SCALAR I64 shift_right(I64 x, I64 count) { return x >> (shifts_everything_out(count) ? 63 : count); }

NPU_SCALAR I64 shift_left(I64 x, I64 count) {
  return shifts_everything_out(count) ? 0 : static_cast<I64>(static_cast<U64>(x) << count);
}

}  // namespace i64

// The low 32 bits of product / 2^count, to nearest with ties upward. The count is clamped to [1, 62].
NPU_SCALAR I32 narrow_product(I64 product, I64 count) {
  const I64 bits = i64::clamp(count, 1, 62);
  return static_cast<I32>(i64::add(product, I64{1} << (bits - 1)) >> bits);
}

// As `rescale`, but rounded once, as LiteRT's fully connected layers are.
NPU_SCALAR I32 rescale_once(I32 x, I32 multiplier, I32 shift) {
  return narrow_product(I64{x} * multiplier, 31 - I64{shift});
}

// TFLite's form for the 64-bit sums of 16 x 8 models: the multiplier is rounded to 16 bits, and the product once.
NPU_SCALAR I32 rescale_wide(I64 x, I32 multiplier, I32 shift) {
  const I32 reduced = multiplier < 0x7fff0000 ? (multiplier + (1 << 15)) >> 16 : 0x7fff;
  return narrow_product(i64::multiply(x, reduced), 15 - I64{shift});
}

// IEEE 754 single precision: each step rounds to nearest with ties to even, and denormals are kept.
namespace f32 {

NPU_FLOAT float from_bits(U32 bits) { return NPU_GPU_OR_HOST(__uint_as_float(bits), __builtin_bit_cast(float, bits)); }
NPU_FLOAT U32 to_bits(float x) { return NPU_GPU_OR_HOST(__float_as_uint(x), __builtin_bit_cast(U32, x)); }
NPU_FLOAT bool is_nan(float x) { return (to_bits(x) & 0x7fffffffU) > 0x7f800000U; }

NPU_FLOAT float add(float a, float b) { return NPU_GPU_OR_HOST(__fadd_rn(a, b), a + b); }
NPU_FLOAT float subtract(float a, float b) { return NPU_GPU_OR_HOST(__fsub_rn(a, b), a - b); }
NPU_FLOAT float multiply(float a, float b) { return NPU_GPU_OR_HOST(__fmul_rn(a, b), a * b); }
NPU_FLOAT float divide(float a, float b) { return NPU_GPU_OR_HOST(__fdiv_rn(a, b), a / b); }
NPU_FLOAT float sqrt(float x) { return NPU_GPU_OR_HOST(__fsqrt_rn(x), __builtin_sqrtf(x)); }
NPU_FLOAT float floor(float x) { return NPU_GPU_OR_HOST(floorf(x), __builtin_floorf(x)); }
NPU_FLOAT float round(float x) { return NPU_GPU_OR_HOST(roundf(x), __builtin_roundf(x)); }  // Ties away from zero.
NPU_FLOAT float round_to_even(float x) { return NPU_GPU_OR_HOST(rintf(x), __builtin_rintf(x)); }

// a * b + sum, rounded once: the step of every contraction.
NPU_FLOAT float multiply_add(float a, float b, float sum) {
  return NPU_GPU_OR_HOST(__fmaf_rn(a, b, sum), __builtin_fmaf(a, b, sum));
}

// Where either is a NaN, these two give `a`.
NPU_FLOAT float minimum(float a, float b) { return b < a ? b : a; }
NPU_FLOAT float maximum(float a, float b) { return a < b ? b : a; }
NPU_FLOAT float clamp(float x, float low, float high) { return minimum(maximum(x, low), high); }

NPU_FLOAT float less(float a, float b) { return a < b ? 1 : 0; }
NPU_FLOAT float equal(float a, float b) { return a == b ? 1 : 0; }
NPU_FLOAT float select(float condition, float a, float b) { return condition != 0 ? a : b; }

// To nearest with ties to even. They saturate, and a NaN gives zero.
NPU_FLOAT I32 to_i32(float x) {
  if (is_nan(x)) return 0;
  return x >= 0x1p31F ? kMax : x <= -0x1p31F ? kMin : static_cast<I32>(round_to_even(x));
}

NPU_FLOAT I64 to_i64(float x) {
  if (is_nan(x)) return 0;
  return x >= 0x1p63F ? i64::kMax : x <= -0x1p63F ? i64::kMin : static_cast<I64>(round_to_even(x));
}

// A bfloat16 is the upper half of a float.
NPU_FLOAT float from_bf16(unsigned short half) { return from_bits(U32{half} << 16); }

NPU_FLOAT unsigned short to_bf16(float x) {
  const U32 bits = to_bits(x);
  return static_cast<unsigned short>(is_nan(x) ? 0x7fc0 : (bits + 0x7fff + (bits >> 16 & 1)) >> 16);
}

// What `exp` is made of. Libraries differ in the last bit, so it is spelled out: exp(x) = 2^n * exp(x - n ln 2), with
// the Taylor series for the second factor.
constexpr float kExpLow = -104;  // Below and above these two, the result is zero and infinity.
constexpr float kExpHigh = 89;
constexpr float kLog2OfE = 1.44269504F;
constexpr float kLn2High = 0.693359375F;  // Short enough that its product with n is exact.
constexpr float kLn2Low = -2.12194440e-4F;

NPU_FLOAT float power_of_two(I32 exponent) { return from_bits(static_cast<U32>(exponent + 127) << 23); }

NPU_FLOAT float exp(float x) {
  if (is_nan(x)) return x;
  const float bounded = clamp(x, kExpLow, kExpHigh);
  const float n = round_to_even(multiply(bounded, kLog2OfE));
  const float rest = subtract(subtract(bounded, multiply(n, kLn2High)), multiply(n, kLn2Low));
  float series = add(multiply(rest, 1.0F / 5040), 1.0F / 720);
  series = add(multiply(series, rest), 1.0F / 120);
  series = add(multiply(series, rest), 1.0F / 24);
  series = add(multiply(series, rest), 1.0F / 6);
  series = add(multiply(series, rest), 0.5F);
  series = add(multiply(series, rest), 1);
  series = add(multiply(series, rest), 1);
  const I32 exponent = static_cast<I32>(n);  // 2^n itself may not fit a float, so it is applied in halves.
  return multiply(multiply(series, power_of_two(exponent >> 1)), power_of_two(exponent - (exponent >> 1)));
}

}  // namespace f32
}  // namespace npu::scalar
