// The Highway twin of scalar.h: each function gives, in every lane, what the scalar one of the same name does.
// This file has those on 32-bit integers, and long-inl.h and float-inl.h overload them for the other two lanes.
// As Highway's own headers are, all three can be included once for each target.
#if defined(NPU_ARITHMETIC_VECTOR_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef NPU_ARITHMETIC_VECTOR_INL_H
#undef NPU_ARITHMETIC_VECTOR_INL_H
#else
#define NPU_ARITHMETIC_VECTOR_INL_H
#endif

#include <cstdint>

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace npu::simd::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

// Data is laid out in multiples of 16 lanes, which suits every vector of that many or fewer.
using Int32s = hn::CappedTag<int32_t, 16>;
using Uint32s = hn::RebindToUnsigned<Int32s>;
using Int64s = hn::Repartition<int64_t, Int32s>;
using Uint8s = hn::Repartition<uint8_t, Int32s>;
using Vector = hn::Vec<Int32s>;

// On SVE a vector has no size, so it cannot lie in an array or a struct. Its length may be known only at run time.
constexpr bool kIsSizeless = (HWY_TARGET & (HWY_ALL_SVE | HWY_RVV)) != 0;
constexpr int kMaxLanes = hn::MaxLanes(Int32s());
constexpr int kMinLanes = HWY_HAVE_SCALABLE ? 4 : kMaxLanes;
static_assert(kMaxLanes >= 4, "the kernels need vectors of 128 bits or more");

#if !HWY_HAVE_SCALABLE
constexpr int kLanes = kMaxLanes;
#endif

HWY_INLINE int64_t lanes() { return static_cast<int64_t>(hn::Lanes(Int32s())); }

HWY_INLINE Vector splat(int32_t value) { return hn::Set(Int32s(), value); }
HWY_INLINE Vector load(const int32_t* at) { return hn::LoadU(Int32s(), at); }
HWY_INLINE hn::Vec<Uint32s> as_unsigned(Vector x) { return hn::BitCast(Uint32s(), x); }

template <typename Any>
HWY_INLINE Vector as_vector(Any bits) {
  return hn::BitCast(Int32s(), bits);
}

HWY_INLINE Vector minimum(Vector a, Vector b) { return hn::Min(a, b); }
HWY_INLINE Vector maximum(Vector a, Vector b) { return hn::Max(a, b); }
HWY_INLINE Vector clamp(Vector x, Vector low, Vector high) { return minimum(maximum(x, low), high); }

HWY_INLINE Vector add(Vector a, Vector b) { return hn::Add(a, b); }
HWY_INLINE Vector subtract(Vector a, Vector b) { return hn::Sub(a, b); }
HWY_INLINE Vector multiply(Vector a, Vector b) { return hn::Mul(a, b); }

HWY_INLINE Vector less(Vector a, Vector b) { return hn::IfThenElseZero(hn::Lt(a, b), splat(1)); }
HWY_INLINE Vector equal(Vector a, Vector b) { return hn::IfThenElseZero(hn::Eq(a, b), splat(1)); }

HWY_INLINE Vector select(Vector condition, Vector a, Vector b) {
  return hn::IfThenElse(hn::Eq(condition, splat(0)), b, a);
}

HWY_INLINE Vector divide(Vector a, Vector b) {
  const auto divisor = hn::Max(as_unsigned(hn::Abs(b)), hn::Set(Uint32s(), 1));
  const Vector magnitude = as_vector(hn::Div(as_unsigned(hn::Abs(a)), divisor));
  return hn::IfThenZeroElse(hn::Eq(b, splat(0)), hn::IfNegativeThenElse(hn::Xor(a, b), hn::Neg(magnitude), magnitude));
}

HWY_INLINE Vector divide_rounding(Vector a, Vector b) {
  const auto divisor = hn::Max(as_unsigned(hn::Abs(b)), hn::Set(Uint32s(), 1));
  const auto magnitude = hn::Div(hn::Add(as_unsigned(hn::Abs(a)), hn::ShiftRight<1>(divisor)), divisor);
  const Vector positive = as_vector(hn::Min(magnitude, hn::Set(Uint32s(), INT32_MAX)));
  const Vector quotient = hn::IfNegativeThenElse(hn::Xor(a, b), hn::Neg(as_vector(magnitude)), positive);
  return hn::IfThenZeroElse(hn::Eq(b, splat(0)), quotient);
}

HWY_INLINE hn::Mask<Int32s> shifts_everything_out(Vector count) { return hn::Ne(hn::ShiftRight<5>(count), splat(0)); }

// Highway's shifts take counts from 0 to 31 alone.
HWY_INLINE Vector at_most_31(Vector count) { return as_vector(hn::Min(as_unsigned(count), hn::Set(Uint32s(), 31))); }

HWY_INLINE Vector shift_left(Vector x, Vector count) {
  return hn::IfThenZeroElse(shifts_everything_out(count), hn::Shl(x, at_most_31(count)));
}

HWY_INLINE Vector shift_left_saturating(Vector x, Vector count) {
  const Vector bits = at_most_31(count);
  const Vector shifted = hn::Shl(x, bits);
  const Vector limit = hn::Xor(hn::BroadcastSignBit(x), splat(INT32_MAX));
  return hn::IfThenElse(hn::Eq(hn::Shr(shifted, bits), x), shifted, limit);
}

HWY_INLINE Vector shift_right(Vector x, Vector count) { return hn::Shr(x, at_most_31(count)); }

HWY_INLINE Vector shift_right_rounding(Vector x, Vector count) {
  const Vector bits = at_most_31(count);
  const Vector mask = subtract(hn::Shl(splat(1), bits), splat(1));
  const Vector threshold = subtract(hn::ShiftRight<1>(mask), hn::BroadcastSignBit(x));
  const Vector minus_carry = hn::VecFromMask(Int32s(), hn::Gt(hn::And(x, mask), threshold));
  return hn::IfThenZeroElse(shifts_everything_out(count), subtract(hn::Shr(x, bits), minus_carry));
}

HWY_INLINE Vector multiply_high(Vector a, Vector b) {
  const auto half = hn::Set(Int64s(), 1 << 30);
  const auto even = hn::Add(hn::MulEven(a, b), half);
  const auto odd = hn::Add(hn::MulOdd(a, b), half);
  const Vector high = hn::InterleaveOdd(Int32s(), as_vector(hn::Add(even, even)), as_vector(hn::Add(odd, odd)));
  return hn::IfThenElse(hn::Eq(high, splat(INT32_MIN)), splat(INT32_MAX), high);  // Only -1 * -1 comes out as -1.
}

HWY_INLINE Vector rescale(Vector x, Vector multiplier, Vector shift) {
  return shift_right_rounding(multiply_high(shift_left(x, maximum(shift, splat(0))), multiplier),
                              hn::Neg(minimum(shift, splat(0))));
}

HWY_INLINE Vector count_leading_zeros(Vector x) { return hn::LeadingZeroCount(x); }

}  // namespace npu::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
