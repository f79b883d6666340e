// Moves rows of elements between the machine's memories and vectors.
#if defined(NPU_EMU_ROWS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef NPU_EMU_ROWS_INL_H
#undef NPU_EMU_ROWS_INL_H
#else
#define NPU_EMU_ROWS_INL_H
#endif

#include <hwy/highway.h>

#include "emu/kernels/kernels.h"
#include "support/arithmetic/dot-inl.h"

HWY_BEFORE_NAMESPACE();
namespace npu::emu::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;
namespace simd = npu::simd::HWY_NAMESPACE;
using simd::Float32s, simd::Floats, simd::Int32s, simd::Int64s, simd::kLanes, simd::Longs, simd::Vector;

HWY_INLINE void put(Vector values, I32* at) { hn::StoreU(values, Int32s(), at); }
HWY_INLINE void put(Floats values, float* at) { hn::StoreU(values, Float32s(), at); }
HWY_INLINE void put(Longs values, I64* at) { simd::store(values, at); }

// These two touch no more than `count` elements. Lanes past those are read as zero.
template <typename Tag>
HWY_INLINE hn::Vec<Tag> load_some(Tag tag, const uint8_t* at, int64_t count) {
  const auto* elements = reinterpret_cast<const hn::TFromD<Tag>*>(at);
  return count >= int64_t{hn::MaxLanes(tag)} ? hn::LoadU(tag, elements) : hn::LoadN(tag, elements, count);
}

template <typename Tag>
HWY_INLINE void store_some(hn::Vec<Tag> values, Tag tag, uint8_t* at, int64_t count) {
  auto* elements = reinterpret_cast<hn::TFromD<Tag>*>(at);
  count >= int64_t{hn::MaxLanes(tag)} ? hn::StoreU(values, tag, elements) : hn::StoreN(values, tag, elements, count);
}

inline void copy_rows(uint8_t* to, int64_t to_stride, const uint8_t* from, Repeat rows, int64_t bytes) {
  constexpr int64_t kLongestShortRun = 64;  // Up to this, calling the library costs more than copying does.
  const hn::Full128<uint8_t> block;
  for (int64_t row = 0; row < rows.count; ++row) {
    uint8_t* run = to + row * to_stride;
    const uint8_t* source = from + row * rows.stride;
    if (bytes > kLongestShortRun) {
      std::memcpy(run, source, bytes);
      continue;
    }
    for (int64_t i = 0; i < bytes; i += hn::MaxLanes(block))
      store_some(load_some(block, source + i, bytes - i), block, run + i, bytes - i);
  }
}

// Into the lane of their type, and back. Integers saturate.
template <typename Element>
HWY_INLINE auto load_elements(const uint8_t* at, int64_t count) {
  if constexpr (std::same_as<Element, Bf16>) {
    return simd::from_bf16(load_elements<uint16_t>(at, count));
  } else if constexpr (sizeof(Element) == 8) {
    return simd::join(load_some(Int64s(), at, count), count > kLanes / 2
                                                          ? load_some(Int64s(), at + 4 * kLanes, count - kLanes / 2)
                                                          : hn::Zero(Int64s()));
  } else if constexpr (sizeof(Element) == 4) {
    return load_some(hn::Rebind<Element, Int32s>(), at, count);
  } else {
    return hn::PromoteTo(Int32s(), load_some(hn::Rebind<Element, Int32s>(), at, count));
  }
}

template <typename Element, typename Values>
HWY_INLINE void store_elements(Values values, uint8_t* at, int64_t count) {
  if constexpr (std::same_as<Element, Bf16>) {
    store_elements<uint16_t>(simd::to_bf16(values), at, count);
  } else if constexpr (std::same_as<Element, float>) {
    const Floats nan = simd::from_bits(simd::splat(I32{kNanBits}));
    store_some(hn::IfThenElse(hn::IsNaN(values), nan, values), Float32s(), at, count);
  } else if constexpr (sizeof(Element) == 8) {
    store_some(simd::lower(values), Int64s(), at, count);
    if (count > kLanes / 2) store_some(simd::upper(values), Int64s(), at + 4 * kLanes, count - kLanes / 2);
  } else if constexpr (sizeof(Element) == 4) {
    store_some(values, Int32s(), at, count);
  } else {
    const hn::Rebind<Element, Int32s> elements;
    store_some(hn::DemoteTo(elements, values), elements, at, count);
  }
}

// Calls `visit(byte_offset, index, elements_left)` for each vector of each row, in order.
template <typename Element, int kPerVector = kLanes, typename Visit>
HWY_INLINE void for_each_vector(RowLayout layout, const Visit& visit) {
  constexpr int64_t kSize = sizeof(Element);
  if (layout.rows.stride == layout.length * kSize && layout.pitch == layout.length) {
    layout.length *= layout.rows.count;
    layout.rows.count = 1;
  }
  for (int64_t row = 0; row < layout.rows.count; ++row) {
    for (int64_t i = 0; i < layout.length; i += kPerVector)
      visit(row * layout.rows.stride + i * kSize, row * layout.pitch + i, layout.length - i);
  }
}

inline void load_rows(const uint8_t* from, const RowLayout& layout, void* values) {
  with_element_type(layout.type, [=]<typename Element>(Element) HWY_ATTR {
    auto* to = static_cast<LaneValue<Element>*>(values);
    for_each_vector<Element>(layout, [from, to](int64_t offset, int64_t index, int64_t left)
                                         HWY_ATTR { put(load_elements<Element>(from + offset, left), to + index); });
  });
}

}  // namespace npu::emu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
