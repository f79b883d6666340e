// The matrix engine's products. Once its zero point is gone, every integer factor fits in 16 bits, so one kernel serves
// all of them; a second serves both kinds of float.
#if defined(NPU_PULSE_MATRIX_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef NPU_PULSE_MATRIX_INL_H
#undef NPU_PULSE_MATRIX_INL_H
#else
#define NPU_PULSE_MATRIX_INL_H
#endif

#include <hwy/highway.h>

#include "emu/pulse/kernels/rows-inl.h"

HWY_BEFORE_NAMESPACE();
namespace npu::pulse::HWY_NAMESPACE {

using Int16s = hn::Repartition<int16_t, Int32s>;

// Calls `action` with a zero of the C++ type that holds a type that the array takes.
template <typename Action>
HWY_INLINE void with_factor_type(Type type, const Action& action) {
  with_element_type(type, [&]<typename Element>(Element element) HWY_ATTR {
    if constexpr (!std::same_as<Element, I32> && !std::same_as<Element, I64>) action(element);
  });
}

template <typename Element>
using Factor = std::conditional_t<std::integral<Element>, int16_t, float>;

// A vector of factors, which is zero past `count` of them.
template <typename Element>
HWY_INLINE auto load_factors(const uint8_t* at, int64_t count, int16_t zero) {
  if constexpr (!std::integral<Element>) {
    return load_elements<Element>(at, count);
  } else if constexpr (sizeof(Element) == 2) {
    return load_some(Int16s(), at, count);
  } else {
    const auto stored = hn::PromoteTo(Int16s(), load_some(hn::Rebind<Element, Int16s>(), at, count));
    const auto factors = hn::Sub(stored, hn::Set(Int16s(), zero));
    return count >= 2 * kLanes ? factors : hn::IfThenElseZero(hn::FirstN(Int16s(), count), factors);
  }
}

inline void decode(const Patches& given, Quad* to, int64_t pitch) {
  with_factor_type(given.encoding.type, [=]<typename Element>(Element) HWY_ATTR {
    const hn::Repartition<Factor<Element>, Int32s> factors;
    auto [starts, rows, taps, channels, encoding] = given;
    for (int64_t row = 0; row < rows; ++row) {
      auto* patch = reinterpret_cast<Factor<Element>*>(to + row * pitch);
      for (int64_t tap = 0; tap < taps; ++tap, patch += channels) {
        const uint8_t* start = *starts++;
        for (int64_t i = 0; i < channels; i += hn::MaxLanes(factors)) {
          hn::StoreU(start == nullptr ? hn::Zero(factors)
                                      : load_factors<Element>(start + i * sizeof(Element), channels - i, encoding.zero),
                     factors, patch + i);
        }
      }
      *patch = 0;
    }
  });
}

// Four quads from every fourth row, one row to each 128 bits.
template <typename Tag>
HWY_INLINE hn::Vec<Tag> load_blocks(Tag tag, const Quad* from, int64_t pitch) {
  if constexpr (hn::MaxLanes(Tag()) == 4) {
    return hn::LoadU(tag, from);
  } else {
    const hn::Half<Tag> half;
    return hn::Combine(tag, load_blocks(half, from + hn::MaxLanes(half) * pitch, pitch),
                       load_blocks(half, from, pitch));
  }
}

inline void transpose(const Quad* from, int64_t from_pitch, int64_t steps, Quad* to, int64_t to_pitch) {
  const Int32s quads;
  for (int64_t column = 0; column < kVectorLanes; column += kLanes) {
    for (int64_t step = 0; step < steps; step += 4) {
      Vector rows[4];
      for (int i = 0; i < 4; ++i) rows[i] = load_blocks(quads, from + (column + i) * from_pitch + step, from_pitch);
      const Vector evens[] = {hn::InterleaveLower(quads, rows[0], rows[2]),
                              hn::InterleaveUpper(quads, rows[0], rows[2])};
      const Vector odds[] = {hn::InterleaveLower(quads, rows[1], rows[3]),
                             hn::InterleaveUpper(quads, rows[1], rows[3])};
      for (int64_t i = 0; i < 2; ++i) {
        put(hn::InterleaveLower(quads, evens[i], odds[i]), to + (step + 2 * i) * to_pitch + column);
        put(hn::InterleaveUpper(quads, evens[i], odds[i]), to + (step + 2 * i + 1) * to_pitch + column);
      }
    }
  }
}

constexpr int kRows = simd::kMaxTileVectors / 3;
static_assert(kTileRows % kRows == 0);

// Two products of an i16 and a weight of 9 bits are under 2^25, so this many steps cannot overflow 32 bits.
constexpr int64_t kExactSteps = 64;

// Sums of 64 bits are gathered in 32, a stretch at a time. The others stay in registers from first to last.
template <typename Sum, int kVectors>
HWY_NOINLINE void add_tile(const Factors& factors, int64_t first_row, int64_t column, Sum* all_sums) {
  constexpr bool kIsWide = std::same_as<Sum, I64>;
  using Partial = std::conditional_t<kIsWide, I32, Sum>;
  const int64_t columns = factors.columns;
  const uint8_t* rows[kRows];
  for (int row = 0; row < kRows; ++row)
    rows[row] = reinterpret_cast<const uint8_t*>(factors.inputs + (first_row + row) * factors.pitch);
  const auto sum_at = [&](int i) {
    return all_sums + (first_row + i / kVectors) * columns + column + i % kVectors * kLanes;
  };

  for (int64_t step = 0; step < factors.steps;) {
    simd::Tile<kRows, kVectors, decltype(simd::splat(Partial{}))> tile;
    HWY_UNROLL(32)
    for (int i = 0; i < kRows * kVectors; ++i) {
      if constexpr (kIsWide) {
        tile.sums[i / kVectors][i % kVectors] = simd::splat(0);
      } else {
        tile.sums[i / kVectors][i % kVectors] = simd::load(sum_at(i));
      }
    }
    for (const int64_t end = kIsWide ? std::min(factors.steps, step + kExactSteps) : factors.steps; step < end;
         ++step) {
      const auto* weights = reinterpret_cast<const Factor<Sum>*>(factors.weights + step * columns + column);
      simd::accumulate<simd::Quads::Shared>(tile, rows, step * sizeof(Quad), weights);
    }
    HWY_UNROLL(32)
    for (int i = 0; i < kRows * kVectors; ++i) {
      if constexpr (kIsWide) {
        put(simd::add(simd::load(sum_at(i)), simd::to_i64(tile.sums[i / kVectors][i % kVectors])), sum_at(i));
      } else {
        put(tile.sums[i / kVectors][i % kVectors], sum_at(i));
      }
    }
  }
}

inline void add_products(const Factors& factors, Type sum_type, void* sums) {
  with_lane_type(sum_type, [&]<typename Sum>(Sum) HWY_ATTR {
    constexpr std::array kTiles = {add_tile<Sum, 1>, add_tile<Sum, 2>, add_tile<Sum, 3>};
    for (int64_t column = 0; column < factors.columns;) {
      const int64_t left = (factors.columns - column) / kLanes;
      const int64_t vectors = left == 4 ? 2 : std::min<int64_t>(left, 3);  // One alone waits on its loads.
      for (int64_t row = 0; row < factors.rows; row += kRows)
        kTiles[vectors - 1](factors, row, column, static_cast<Sum*>(sums));
      column += vectors * kLanes;
    }
  });
}

HWY_INLINE Vector multiply_add(Vector a, Vector b, Vector sum) { return simd::add(sum, simd::multiply(a, b)); }
HWY_INLINE Floats multiply_add(Floats a, Floats b, Floats sum) { return simd::multiply_add(a, b, sum); }
HWY_INLINE Longs multiply_add(Vector a, Vector b, Longs sum) {
  return simd::add(sum, simd::to_i64(simd::multiply(a, b)));
}

inline void add_depthwise(const Patches& given, const void* weights, int64_t columns, void* sums) {
  with_factor_type(given.encoding.type, [=]<typename Element>(Element) HWY_ATTR {
    using Value = LaneValue<Element>;
    using Sum = std::conditional_t<std::same_as<Element, int16_t>, I64, Value>;
    const auto [starts, rows, taps, channels, encoding] = given;
    const auto zero = simd::splat(static_cast<Value>(encoding.zero));
    for (int64_t row = 0; row < rows; ++row) {
      for (int64_t channel = 0; channel < channels; channel += kLanes) {
        Sum* at = static_cast<Sum*>(sums) + row * columns + channel;
        const Value* weight = static_cast<const Value*>(weights) + channel;
        auto sum = simd::load(at);
        for (int64_t tap = 0; tap < taps; ++tap, weight += columns) {
          const uint8_t* start = starts[row * taps + tap];
          const auto x =
              start == nullptr ? zero : load_elements<Element>(start + channel * sizeof(Element), channels - channel);
          sum = multiply_add(simd::subtract(x, zero), simd::load(weight), sum);
        }
        put(sum, at);
      }
    }
  });
}

}  // namespace npu::pulse::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
