// The Highway twins of scalar.h's functions on 64-bit integers. They work on pairs of vectors, so that a value has
// `lanes()` lanes whatever its type.
#if defined(NPU_ARITHMETIC_LONG_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef NPU_ARITHMETIC_LONG_INL_H
#undef NPU_ARITHMETIC_LONG_INL_H
#else
#define NPU_ARITHMETIC_LONG_INL_H
#endif

#include <cstdint>

#include <hwy/highway.h>

#include "support/arithmetic/scalar.h"
#include "support/arithmetic/vector-inl.h"

HWY_BEFORE_NAMESPACE();
namespace npu::simd::HWY_NAMESPACE {

using Longs = hn::Vec2<Int64s>;
using HalfLongs = hn::Vec<Int64s>;

HWY_INLINE Longs join(HalfLongs first, HalfLongs second) { return hn::Create2(Int64s(), first, second); }
HWY_INLINE HalfLongs lower(Longs x) { return hn::Get2<0>(x); }
HWY_INLINE HalfLongs upper(Longs x) { return hn::Get2<1>(x); }

HWY_INLINE Longs splat(int64_t value) { return join(hn::Set(Int64s(), value), hn::Set(Int64s(), value)); }
HWY_INLINE Longs load(const int64_t* at) {
  return join(hn::LoadU(Int64s(), at), hn::LoadU(Int64s(), at + lanes() / 2));
}

HWY_INLINE void store(Longs values, int64_t* at) {
  hn::StoreU(lower(values), Int64s(), at);
  hn::StoreU(upper(values), Int64s(), at + lanes() / 2);
}

HWY_INLINE Longs to_i64(Vector x) { return join(hn::PromoteLowerTo(Int64s(), x), hn::PromoteUpperTo(Int64s(), x)); }
HWY_INLINE Vector to_i32(Longs x) { return hn::OrderedDemote2To(Int32s(), lower(x), upper(x)); }

HWY_INLINE Longs minimum(Longs a, Longs b) { return join(hn::Min(lower(a), lower(b)), hn::Min(upper(a), upper(b))); }
HWY_INLINE Longs maximum(Longs a, Longs b) { return join(hn::Max(lower(a), lower(b)), hn::Max(upper(a), upper(b))); }
HWY_INLINE Longs clamp(Longs x, Longs low, Longs high) { return minimum(maximum(x, low), high); }

HWY_INLINE Longs add(Longs a, Longs b) { return join(hn::Add(lower(a), lower(b)), hn::Add(upper(a), upper(b))); }
HWY_INLINE Longs subtract(Longs a, Longs b) { return join(hn::Sub(lower(a), lower(b)), hn::Sub(upper(a), upper(b))); }
HWY_INLINE Longs multiply(Longs a, Longs b) { return join(hn::Mul(lower(a), lower(b)), hn::Mul(upper(a), upper(b))); }

// No vector unit divides 64-bit integers.
inline HWY_NOINLINE void divide_lanes(int64_t* dividends, const int64_t* divisors) {
  for (int lane = 0; lane < lanes(); ++lane) dividends[lane] = scalar::i64::divide(dividends[lane], divisors[lane]);
}

HWY_INLINE Longs divide(Longs a, Longs b) {
  int64_t operands[2][kMaxLanes];
  store(a, operands[0]);
  store(b, operands[1]);
  divide_lanes(operands[0], operands[1]);
  return load(operands[0]);
}

HWY_INLINE Longs less(Longs a, Longs b) {
  const HalfLongs one = hn::Set(Int64s(), 1);
  return join(hn::IfThenElseZero(hn::Lt(lower(a), lower(b)), one), hn::IfThenElseZero(hn::Lt(upper(a), upper(b)), one));
}

HWY_INLINE Longs equal(Longs a, Longs b) {
  const HalfLongs one = hn::Set(Int64s(), 1);
  return join(hn::IfThenElseZero(hn::Eq(lower(a), lower(b)), one), hn::IfThenElseZero(hn::Eq(upper(a), upper(b)), one));
}

HWY_INLINE Longs select(Longs condition, Longs a, Longs b) {
  return join(hn::IfThenElse(hn::Eq(lower(condition), hn::Zero(Int64s())), lower(b), lower(a)),
              hn::IfThenElse(hn::Eq(upper(condition), hn::Zero(Int64s())), upper(b), upper(a)));
}

HWY_INLINE HalfLongs at_most_63(HalfLongs count) {
  const hn::RebindToUnsigned<Int64s> uint64s;
  return hn::BitCast(Int64s(), hn::Min(hn::BitCast(uint64s, count), hn::Set(uint64s, 63)));
}

HWY_INLINE Longs shift_left(Longs x, Longs count) {
  const auto shift = [](HalfLongs half, HalfLongs bits) HWY_ATTR {
    return hn::IfThenElseZero(hn::Eq(at_most_63(bits), bits), hn::Shl(half, at_most_63(bits)));
  };
  return join(shift(lower(x), lower(count)), shift(upper(x), upper(count)));
}

HWY_INLINE Longs shift_right(Longs x, Longs count) {
  return join(hn::Shr(lower(x), at_most_63(lower(count))), hn::Shr(upper(x), at_most_63(upper(count))));
}

// `scalar::narrow_product` with a count of `point - shift`.
HWY_INLINE Vector narrow_product(Longs product, int32_t point, Vector shift) {
  const Longs bits = to_i64(subtract(splat(point), clamp(shift, splat(point - 62), splat(point - 1))));
  const auto narrow = [](HalfLongs x, HalfLongs count) HWY_ATTR {
    const auto half = hn::ShiftRight<1>(hn::Shl(hn::Set(Int64s(), 1), count));
    return as_vector(hn::Shr(hn::Add(x, half), count));
  };
  return hn::ConcatEven(Int32s(), narrow(upper(product), upper(bits)), narrow(lower(product), lower(bits)));
}

HWY_INLINE Vector rescale_once(Vector x, Vector multiplier, Vector shift) {
  return narrow_product(multiply(to_i64(x), to_i64(multiplier)), 31, shift);
}

HWY_INLINE Vector rescale_wide(Longs x, Vector multiplier, Vector shift) {
  const Vector reduced = hn::ShiftRight<16>(add(minimum(multiplier, splat(0x7fff0000)), splat(1 << 15)));
  return narrow_product(multiply(x, to_i64(reduced)), 15, shift);
}

}  // namespace npu::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
