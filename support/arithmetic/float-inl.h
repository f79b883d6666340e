// The Highway twins of scalar.h's functions on floats, and the conversions to and from them. Results are the same to
// the last bit on every target, but for the sign of a zero and the bits of a NaN.
#if defined(NPU_ARITHMETIC_FLOAT_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef NPU_ARITHMETIC_FLOAT_INL_H
#undef NPU_ARITHMETIC_FLOAT_INL_H
#else
#define NPU_ARITHMETIC_FLOAT_INL_H
#endif

#include <cstdint>

#include <hwy/highway.h>

#include "support/arithmetic/long-inl.h"
#include "support/arithmetic/scalar.h"

HWY_BEFORE_NAMESPACE();
namespace npu::simd::HWY_NAMESPACE {

using Float32s = hn::RebindToFloat<Int32s>;
using Floats = hn::Vec<Float32s>;

constexpr bool kIsX86 = HWY_ARCH_X86 && HWY_TARGET <= HWY_SSE2;

HWY_INLINE Floats splat(float value) { return hn::Set(Float32s(), value); }
HWY_INLINE Floats load(const float* at) { return hn::LoadU(Float32s(), at); }
HWY_INLINE Floats from_bits(Vector bits) { return hn::BitCast(Float32s(), bits); }

HWY_INLINE Floats add(Floats a, Floats b) { return hn::Add(a, b); }
HWY_INLINE Floats subtract(Floats a, Floats b) { return hn::Sub(a, b); }
HWY_INLINE Floats sqrt(Floats x) { return hn::Sqrt(x); }
HWY_INLINE Floats floor(Floats x) { return hn::Floor(x); }
HWY_INLINE Floats round_to_even(Floats x) { return hn::Round(x); }

// The compiler cannot see through the empty assembly, so no flag makes it join the product with a later sum.
HWY_INLINE Floats multiply(Floats a, Floats b) {
  Floats product = hn::Mul(a, b);
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_SSE2
  asm("" : "+v"(product.raw));
#elif HWY_TARGET & HWY_ALL_NEON
  asm("" : "+w"(product.raw));
#elif HWY_TARGET & HWY_ALL_SVE
  asm("" : "+w"(product));
#else
  asm("" : "+m"(product));
#endif
  return product;
}

// Highway's portable Div gives zero where the divisor is zero.
HWY_INLINE Floats divide(Floats a, Floats b) {
  if constexpr (HWY_TARGET != HWY_EMU128) return hn::Div(a, b);
  const Floats infinity = hn::CopySignToAbs(hn::Inf(Float32s()), b);
  return hn::IfThenElse(hn::Eq(b, splat(0.0F)), hn::Mul(a, infinity), hn::Div(a, b));
}

HWY_INLINE Floats round(Floats x) {
  const Floats whole = hn::Trunc(x);
  const Floats away = add(whole, hn::CopySignToAbs(splat(1.0F), x));
  return hn::IfThenElse(hn::Ge(hn::Abs(subtract(x, whole)), splat(0.5F)), away, whole);
}

#if HWY_NATIVE_FMA
HWY_INLINE Floats multiply_add(Floats a, Floats b, Floats sum) { return hn::MulAdd(a, b, sum); }
#else
// Here Highway's MulAdd rounds twice.
inline HWY_NOINLINE Floats multiply_add(Floats a, Floats b, Floats sum) {
  float operands[3][kMaxLanes];
  hn::StoreU(a, Float32s(), operands[0]);
  hn::StoreU(b, Float32s(), operands[1]);
  hn::StoreU(sum, Float32s(), operands[2]);
  for (int i = 0; i < lanes(); ++i) {
    operands[2][i] = scalar::f32::multiply_add(operands[0][i], operands[1][i], operands[2][i]);
  }
  return load(operands[2]);
}
#endif

// Where either is a NaN, x86's own instructions give their second operand. Other CPUs' do not.
HWY_INLINE Floats minimum(Floats a, Floats b) { return kIsX86 ? hn::Min(b, a) : hn::IfThenElse(hn::Lt(b, a), b, a); }
HWY_INLINE Floats maximum(Floats a, Floats b) { return kIsX86 ? hn::Max(b, a) : hn::IfThenElse(hn::Lt(a, b), b, a); }
HWY_INLINE Floats clamp(Floats x, Floats low, Floats high) { return minimum(maximum(x, low), high); }

HWY_INLINE Floats less(Floats a, Floats b) { return hn::IfThenElseZero(hn::Lt(a, b), splat(1.0F)); }
HWY_INLINE Floats equal(Floats a, Floats b) { return hn::IfThenElseZero(hn::Eq(a, b), splat(1.0F)); }

HWY_INLINE Floats select(Floats condition, Floats a, Floats b) {
  return hn::IfThenElse(hn::Eq(condition, splat(0.0F)), b, a);
}

HWY_INLINE Floats zero_if_nan(Floats x) { return hn::IfThenZeroElse(hn::IsNaN(x), x); }

// Highway's portable NearestInt overflows at exactly 2^31.
HWY_INLINE Vector to_i32(Floats x) {
  const Floats number = zero_if_nan(x);
  return HWY_TARGET == HWY_EMU128 ? hn::ConvertTo(Int32s(), round_to_even(number)) : hn::NearestInt(number);
}

HWY_INLINE Longs to_i64(Floats x) {
  const Floats whole = round_to_even(zero_if_nan(x));
  return join(hn::PromoteLowerTo(Int64s(), whole), hn::PromoteUpperTo(Int64s(), whole));
}

HWY_INLINE Floats to_f32(Vector x) { return hn::ConvertTo(Float32s(), x); }

HWY_INLINE Floats to_f32(Longs x) {
  const hn::Half<Float32s> half;
  return hn::Combine(Float32s(), hn::DemoteTo(half, upper(x)), hn::DemoteTo(half, lower(x)));
}

// A bfloat16 is in the low half of its lane.
HWY_INLINE Floats from_bf16(Vector half) { return from_bits(hn::ShiftLeft<16>(half)); }

HWY_INLINE Vector to_bf16(Floats x) {
  const Vector bits = as_vector(x);
  const Vector rounded = add(add(bits, splat(0x7fff)), hn::And(hn::ShiftRight<16>(bits), splat(1)));
  const Vector half = as_vector(hn::ShiftRight<16>(as_unsigned(rounded)));
  return hn::IfThenElse(hn::RebindMask(Int32s(), hn::IsNaN(x)), splat(0x7fc0), half);
}

// The float that `bits` stands for, though its exponent may have left its field at either end. A denormal's bits count
// 2^-149s. For a normal float that count is capped at the least one's bits, and so loses to its own.
HWY_INLINE Floats from_unbounded_bits(Vector bits) {
  const Vector least_normal = splat(0x0080'0000);
  const Vector infinity = splat(0x7f80'0000);
  const Vector denormal = hn::NearestInt(from_bits(add(minimum(bits, least_normal), splat(149 << 23))));
  return from_bits(clamp(bits, denormal, infinity));
}

// A multiplication that underflows is many times slower than any other, so 2^n is applied to the bits.
HWY_INLINE Floats exp(Floats x) {
  using scalar::f32::kExpLow, scalar::f32::kExpHigh, scalar::f32::kLog2OfE, scalar::f32::kLn2High, scalar::f32::kLn2Low;
  constexpr float kAlwaysNormal = 87;
  const Floats bounded = clamp(x, splat(kExpLow), splat(kExpHigh));
  const Floats n = round_to_even(multiply(bounded, splat(kLog2OfE)));
  const Floats most = hn::NegMulAdd(n, splat(kLn2High), bounded);  // Fused or not, since the product is exact.
  const Floats rest = subtract(most, multiply(n, splat(kLn2Low)));
  Floats series = add(multiply(rest, splat(1.0F / 5040)), splat(1.0F / 720));
  series = add(multiply(series, rest), splat(1.0F / 120));
  series = add(multiply(series, rest), splat(1.0F / 24));
  series = add(multiply(series, rest), splat(1.0F / 6));
  series = add(multiply(series, rest), splat(0.5F));
  series = add(multiply(series, rest), splat(1.0F));
  series = add(multiply(series, rest), splat(1.0F));
  const Vector bits = add(as_vector(series), hn::ShiftLeft<23>(hn::ConvertInRangeTo(Int32s(), n)));
  if (HWY_LIKELY(hn::AllTrue(Float32s(), hn::Lt(hn::Abs(x), splat(kAlwaysNormal))))) return from_bits(bits);
  return hn::IfThenElse(hn::IsNaN(x), x, from_unbounded_bits(bits));
}

}  // namespace npu::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
