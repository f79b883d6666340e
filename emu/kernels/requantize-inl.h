// Scales, clamps and stores results in one go. It goes down one vector of columns at a time, so that their constants,
// and all that follows from those alone, stay in registers.
#if defined(NPU_EMU_REQUANTIZE_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef NPU_EMU_REQUANTIZE_INL_H
#undef NPU_EMU_REQUANTIZE_INL_H
#else
#define NPU_EMU_REQUANTIZE_INL_H
#endif

#include <hwy/highway.h>

#include "emu/kernels/rows-inl.h"

HWY_BEFORE_NAMESPACE();
namespace npu::emu::HWY_NAMESPACE {

template <Scaling kScaling, typename Values>
HWY_INLINE auto scale(Values x, Vector multipliers, Vector shifts) {
  if constexpr (kScaling == Scaling::Twice) return simd::rescale(x, multipliers, shifts);
  if constexpr (kScaling == Scaling::Once) return simd::rescale_once(x, multipliers, shifts);
  if constexpr (kScaling == Scaling::Wide) return simd::rescale_wide(x, multipliers, shifts);
  if constexpr (kScaling == Scaling::Float) return simd::multiply(x, simd::from_bits(multipliers));
  if constexpr (kScaling == Scaling::None) return x;
}

// Nearly every rescale shrinks: it has no negative multiplier, and shifts right. Then nothing can overflow, and a third
// of the steps of `simd::rescale` can go.
HWY_INLINE bool shrinks(Vector multipliers, Vector shifts, int64_t count) {
  const auto shifts_right = hn::And(hn::Lt(shifts, simd::splat(0)), hn::Gt(shifts, simd::splat(-32)));
  const auto is_fine = hn::And(shifts_right, hn::Ge(multipliers, simd::splat(0)));
  return hn::AllFalse(Int32s(), hn::AndNot(is_fine, hn::FirstN(Int32s(), std::min<int64_t>(count, kLanes))));
}

HWY_INLINE Vector shrink(Vector x, Vector multipliers, Vector shifts) {
  // With one taken off a negative number, ties that go upward go away from zero.
  const Vector high = simd::add(simd::multiply_high(x, multipliers), hn::BroadcastSignBit(x));
  return hn::ShiftRight<1>(simd::add(simd::shift_right(high, hn::Not(shifts)), simd::splat(1)));
}

template <typename Value, typename Values>
HWY_INLINE auto to_lane(Values x) {
  if constexpr (std::same_as<Values, decltype(simd::splat(Value{}))>) {
    return x;
  } else if constexpr (std::same_as<Value, I32>) {
    return simd::to_i32(x);
  } else if constexpr (std::same_as<Value, I64>) {
    return simd::to_i64(x);
  } else {
    return simd::to_f32(x);
  }
}

// Adding it changes no bit, not even the sign of a zero.
template <typename Value>
constexpr Value kNothing = -Value{0};

template <typename Value, typename Values>
HWY_INLINE Values clamp(Values x, int32_t low, int32_t high) {
  if constexpr (std::same_as<Value, I32>) return simd::clamp(x, simd::splat(low), simd::splat(high));
  if constexpr (std::same_as<Value, I64>) return x;
  if constexpr (std::same_as<Value, float>)
    return simd::clamp(x, simd::from_bits(simd::splat(low)), simd::from_bits(simd::splat(high)));
}

// The columns of one vector's lanes: up to `count` from `first` on, and then the same again for each further row.
struct LaneColumns {
  int64_t first = 0;
  int64_t count = 0;
  int64_t rows = 1;

  template <typename Element>
  HWY_INLINE auto load(const uint8_t* numbers, LaneValue<Element> otherwise) const {
    if (numbers == nullptr) return simd::splat(otherwise);
    if (rows == 1) return load_elements<Element>(numbers + first * sizeof(Element), count);
    uint8_t repeated[kLanes * sizeof(Element)] = {};
    copy_rows(repeated, count * sizeof(Element), numbers, {rows, 0}, count * sizeof(Element));
    return load_elements<Element>(repeated, kLanes);
  }
};

// Here `results.columns` is what each row has from `columns.first` on, and the last row has only `last_count`.
template <Scaling kScaling, typename Value, typename Element>
HWY_NOINLINE void requantize_columns(const Results& results, const Requantization& given, LaneColumns columns,
                                     int64_t last_count) {
  using Stored = LaneValue<Element>;
  const auto bias = columns.load<Value>(results.bias, kNothing<Value>);
  const Vector multipliers = columns.load<I32>(given.multipliers.each, given.multipliers.all);
  const Vector shifts = columns.load<int8_t>(given.shifts.each, given.shifts.all);
  const auto zero = simd::splat(given.zero == 0 ? kNothing<Stored> : static_cast<Stored>(given.zero));
  const int32_t low = given.low;
  const int32_t high = given.high;

  const auto write_rows = [&](const auto& scale_row) NPU_INLINE_LAMBDA {
    const Results all = results;  // A copy, which no store to memory can change.
    for (int64_t row = 0; row < all.rows; ++row) {
      const int64_t count = row + 1 < all.rows ? all.columns : last_count;
      const auto biased = simd::add(load_elements<Value>(all.from + row * all.from_stride, count), bias);
      const auto stored = clamp<Stored>(simd::add(to_lane<Stored>(scale_row(biased)), zero), low, high);
      store_elements<Element>(stored, all.to + row * all.to_stride, count);
    }
  };
  if constexpr (kScaling == Scaling::Twice) {
    if (shrinks(multipliers, shifts, results.columns))
      return write_rows([&](Vector x) NPU_INLINE_LAMBDA { return shrink(x, multipliers, shifts); });
  }
  write_rows([&](auto x) NPU_INLINE_LAMBDA { return scale<kScaling>(x, multipliers, shifts); });
}

// Calls `visit` with the arguments of `requantize_columns`. Short rows that lie end to end share a vector.
HWY_INLINE void for_each_vector_of_columns(Results all, const Requantization& how, const auto& visit) {
  const int64_t value_bytes = byte_size(how.lane());
  const int64_t element_bytes = byte_size(how.type);
  const int64_t total = all.rows * all.columns;
  const bool is_dense =
      all.rows == 1 || (all.from_stride == all.columns * value_bytes && all.to_stride == all.columns * element_bytes);
  const bool columns_differ = all.bias != nullptr || how.multipliers.each != nullptr || how.shifts.each != nullptr;
  const int64_t period = columns_differ ? all.columns : 1;
  if (is_dense && 2 * period <= kLanes) {
    const int64_t count = kLanes / period * period;
    const int64_t rows = ceil_div(total, count);
    return visit({all.from, count * value_bytes, all.to, count * element_bytes, rows, count, all.bias}, how,
                 {0, period, kLanes / period}, total - (rows - 1) * count);
  }
  for (int64_t column = 0; column < all.columns; column += kLanes) {
    const int64_t count = all.columns - column;
    visit({all.from + column * value_bytes, all.from_stride, all.to + column * element_bytes, all.to_stride, all.rows,
           count, all.bias},
          how, {column, count}, count);
  }
}

inline void requantize(const Results& results, const Requantization& requantization) {
  void (*function)(const Results&, const Requantization&, LaneColumns, int64_t) = nullptr;
  with_element_type(requantization.type, [&]<typename Element>(Element) {
    constexpr std::array kByScaling = {
        requantize_columns<Scaling::Twice, I32, Element>, requantize_columns<Scaling::Once, I32, Element>,
        requantize_columns<Scaling::Wide, I64, Element>, requantize_columns<Scaling::Float, float, Element>,
        requantize_columns<Scaling::None, LaneValue<Element>, Element>};
    function = kByScaling[static_cast<size_t>(requantization.scaling)];
  });
  for_each_vector_of_columns(results, requantization, function);
}

}  // namespace npu::emu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
