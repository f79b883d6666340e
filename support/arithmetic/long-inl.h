// The Highway twins of scalar.h's functions on 64-bit integers. They work on pairs of vectors, so that a value has
// `kLanes` lanes whatever its type.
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

struct Longs {
  hn::Vec<Int64s> lower;
  hn::Vec<Int64s> upper;
};

HWY_INLINE Longs splat(int64_t value) { return {hn::Set(Int64s(), value), hn::Set(Int64s(), value)}; }
HWY_INLINE Longs load(const int64_t* at) { return {hn::LoadU(Int64s(), at), hn::LoadU(Int64s(), at + kLanes / 2)}; }

HWY_INLINE void store(Longs values, int64_t* at) {
  hn::StoreU(values.lower, Int64s(), at);
  hn::StoreU(values.upper, Int64s(), at + kLanes / 2);
}

HWY_INLINE Longs to_i64(Vector x) { return {hn::PromoteLowerTo(Int64s(), x), hn::PromoteUpperTo(Int64s(), x)}; }
HWY_INLINE Vector to_i32(Longs x) { return hn::OrderedDemote2To(Int32s(), x.lower, x.upper); }

HWY_INLINE Longs minimum(Longs a, Longs b) { return {hn::Min(a.lower, b.lower), hn::Min(a.upper, b.upper)}; }
HWY_INLINE Longs maximum(Longs a, Longs b) { return {hn::Max(a.lower, b.lower), hn::Max(a.upper, b.upper)}; }
HWY_INLINE Longs clamp(Longs x, Longs low, Longs high) { return minimum(maximum(x, low), high); }

HWY_INLINE Longs add(Longs a, Longs b) { return {hn::Add(a.lower, b.lower), hn::Add(a.upper, b.upper)}; }
HWY_INLINE Longs subtract(Longs a, Longs b) { return {hn::Sub(a.lower, b.lower), hn::Sub(a.upper, b.upper)}; }
HWY_INLINE Longs multiply(Longs a, Longs b) { return {hn::Mul(a.lower, b.lower), hn::Mul(a.upper, b.upper)}; }

// No vector unit divides 64-bit integers.
inline HWY_NOINLINE void divide_lanes(int64_t* dividends, const int64_t* divisors) {
  for (int lane = 0; lane < kLanes; ++lane) dividends[lane] = scalar::i64::divide(dividends[lane], divisors[lane]);
}

HWY_INLINE Longs divide(Longs a, Longs b) {
  int64_t lanes[2][kLanes];
  store(a, lanes[0]);
  store(b, lanes[1]);
  divide_lanes(lanes[0], lanes[1]);
  return load(lanes[0]);
}

HWY_INLINE Longs less(Longs a, Longs b) {
  const auto one = hn::Set(Int64s(), 1);
  return {hn::IfThenElseZero(hn::Lt(a.lower, b.lower), one), hn::IfThenElseZero(hn::Lt(a.upper, b.upper), one)};
}

HWY_INLINE Longs equal(Longs a, Longs b) {
  const auto one = hn::Set(Int64s(), 1);
  return {hn::IfThenElseZero(hn::Eq(a.lower, b.lower), one), hn::IfThenElseZero(hn::Eq(a.upper, b.upper), one)};
}

HWY_INLINE Longs select(Longs condition, Longs a, Longs b) {
  return {hn::IfThenElse(hn::Eq(condition.lower, hn::Zero(Int64s())), b.lower, a.lower),
          hn::IfThenElse(hn::Eq(condition.upper, hn::Zero(Int64s())), b.upper, a.upper)};
}

HWY_INLINE hn::Vec<Int64s> at_most_63(hn::Vec<Int64s> count) {
  const hn::RebindToUnsigned<Int64s> uint64s;
  return hn::BitCast(Int64s(), hn::Min(hn::BitCast(uint64s, count), hn::Set(uint64s, 63)));
}

HWY_INLINE Longs shift_left(Longs x, Longs count) {
  const Longs bits = {at_most_63(count.lower), at_most_63(count.upper)};
  return {hn::IfThenElseZero(hn::Eq(bits.lower, count.lower), hn::Shl(x.lower, bits.lower)),
          hn::IfThenElseZero(hn::Eq(bits.upper, count.upper), hn::Shl(x.upper, bits.upper))};
}

HWY_INLINE Longs shift_right(Longs x, Longs count) {
  return {hn::Shr(x.lower, at_most_63(count.lower)), hn::Shr(x.upper, at_most_63(count.upper))};
}

// `scalar::narrow_product` with a count of `point - shift`.
HWY_INLINE Vector narrow_product(Longs product, int32_t point, Vector shift) {
  const Longs bits = to_i64(subtract(splat(point), clamp(shift, splat(point - 62), splat(point - 1))));
  const auto narrow = [](hn::Vec<Int64s> x, hn::Vec<Int64s> count) HWY_ATTR {
    const auto half = hn::ShiftRight<1>(hn::Shl(hn::Set(Int64s(), 1), count));
    return as_vector(hn::Shr(hn::Add(x, half), count));
  };
  return hn::ConcatEven(Int32s(), narrow(product.upper, bits.upper), narrow(product.lower, bits.lower));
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
