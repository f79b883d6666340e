// Turns stored elements into the quads that a product takes.
#if defined(NPU_EMU_FACTORS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef NPU_EMU_FACTORS_INL_H
#undef NPU_EMU_FACTORS_INL_H
#else
#define NPU_EMU_FACTORS_INL_H
#endif

#include <hwy/highway.h>

#include "emu/kernels/rows-inl.h"

HWY_BEFORE_NAMESPACE();
namespace npu::emu::HWY_NAMESPACE {

// Calls `action` with a zero of the C++ type that holds a type that can be a factor.
template <typename Action>
HWY_INLINE void with_factor_type(ElementType type, const Action& action) {
  with_element_type(type, [&]<typename Element>(Element element) HWY_ATTR {
    if constexpr (!std::same_as<Element, I32> && !std::same_as<Element, I64>) action(element);
  });
}

// One factor to a lane. An integer keeps its low `bits`.
template <typename Element>
HWY_INLINE Vector load_singles(const uint8_t* at, int64_t count, int32_t zero, int bits = 16) {
  const auto elements = load_elements<Element>(at, count);
  if constexpr (std::integral<Element>) {
    return hn::And(simd::subtract(elements, simd::splat(zero)), simd::splat((1 << bits) - 1));
  } else {
    return simd::as_vector(elements);
  }
}

// A whole vector of factors. Those that share a quad are zero past `count` of them.
template <typename Element, typename Factor>
HWY_INLINE auto load_factors(const uint8_t* at, int64_t count, int32_t zero) {
  if constexpr (std::same_as<Factor, Quad>) {
    return load_singles<Element>(at, count, zero);
  } else {
    const hn::Repartition<Factor, Int32s> tag;
    const auto stored = load_some(hn::Rebind<Element, decltype(tag)>(), at, count);
    hn::Vec<decltype(tag)> factors;
    if constexpr (sizeof(Element) == sizeof(Factor)) {
      factors = hn::BitCast(tag, stored);
    } else {
      factors = hn::PromoteTo(tag, stored);
    }
    factors = hn::Sub(factors, hn::Set(tag, static_cast<Factor>(zero)));
    return count >= int64_t{hn::MaxLanes(tag)} ? factors : hn::IfThenElseZero(hn::FirstN(tag, count), factors);
  }
}

template <typename Element, typename Factor>
HWY_INLINE void decode_to(const uint8_t* from, const RowLayout& layout, int32_t zero, Factor* to) {
  using Tag = hn::Repartition<Factor, Int32s>;
  for_each_vector<Element, hn::MaxLanes(Tag())>(layout, [=](int64_t offset, int64_t index, int64_t left) HWY_ATTR {
    hn::StoreU(load_factors<Element, Factor>(from + offset, left, zero), Tag(), to + index);
  });
}

inline void decode(const uint8_t* from, const RowLayout& layout, Decoding decoding, void* factors) {
  with_factor_type(layout.type, [&]<typename Element>(Element) HWY_ATTR {
    const auto [packing, zero] = decoding;
    if constexpr (sizeof(Element) == 1) {
      if (packing == Packing::Bytes) return decode_to<Element>(from, layout, zero, static_cast<uint8_t*>(factors));
    }
    if constexpr (std::integral<Element>) {
      if (packing == Packing::Pairs) return decode_to<Element>(from, layout, zero, static_cast<int16_t*>(factors));
    }
    decode_to<Element>(from, layout, zero, static_cast<Quad*>(factors));
  });
}

inline void interleave(const uint8_t* from, const RowLayout& layout, Decoding decoding, Quad* to) {
  with_factor_type(layout.type, [=]<typename Element>(Element) HWY_ATTR {
    const int rows_per_step = static_cast<int>(decoding.packing);
    const int bits = decoding.packing == Packing::Bytes ? 8 : 16;
    Quad* step = to;
    for (int64_t row = 0; row < layout.rows.count; row += rows_per_step, step += layout.pitch) {
      const int64_t rows = std::min<int64_t>(rows_per_step, layout.rows.count - row);
      for (int64_t column = 0; column < layout.length; column += kLanes) {
        Vector quads = simd::splat(0);
        for (int i = 0; i < rows; ++i) {
          const uint8_t* at = from + (row + i) * layout.rows.stride + column * sizeof(Element);
          const Vector factors = load_singles<Element>(at, layout.length - column, decoding.zero, bits);
          quads = hn::Or(quads, hn::ShiftLeftSame(factors, i * bits));
        }
        put(quads, step + column);
      }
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

inline void transpose(const Quad* from, int64_t steps, Quad* to, int64_t to_pitch) {
  const Int32s quads;
  for (int64_t column = 0; column < kVectorLanes; column += kLanes) {
    for (int64_t step = 0; step < steps; step += 4) {
      const auto row = [&](int i) HWY_ATTR { return load_blocks(quads, from + (column + i) * steps + step, steps); };
      const Vector rows[] = {row(0), row(1), row(2), row(3)};
      const Vector evens[] = {hn::InterleaveLower(quads, rows[0], rows[2]),
                              hn::InterleaveUpper(quads, rows[0], rows[2])};
      const Vector odds[] = {hn::InterleaveLower(quads, rows[1], rows[3]),
                             hn::InterleaveUpper(quads, rows[1], rows[3])};
      HWY_UNROLL(2)
      for (int64_t i = 0; i < 2; ++i) {
        put(hn::InterleaveLower(quads, evens[i], odds[i]), to + (step + 2 * i) * to_pitch + column);
        put(hn::InterleaveUpper(quads, evens[i], odds[i]), to + (step + 2 * i + 1) * to_pitch + column);
      }
    }
  }
}

}  // namespace npu::emu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
