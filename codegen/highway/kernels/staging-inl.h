// Copies the input rows that a band of results needs into lines that the product can read without a bounds check.
// Padding becomes real elements that hold the zero point.
//
// For a depthwise convolution a line interleaves as many rows as a quad has elements, so that one dot product takes
// that many taps of each channel:
//
//   row y      a0 a1 ..
//   row y + 1  b0 b1 ..   -->   a0 b0 c0 d0  a1 b1 c1 d1 ..
//   row y + 2  c0 c1 ..
//   row y + 3  d0 d1 ..
//
// Lines are written in order and have slack after them, so here alone a store may run past what is needed.
#if defined(NPU_HIGHWAY_STAGING_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef NPU_HIGHWAY_STAGING_INL_H
#undef NPU_HIGHWAY_STAGING_INL_H
#else
#define NPU_HIGHWAY_STAGING_INL_H
#endif

#include <cstdint>

#include <hwy/highway.h>

#include "codegen/highway/kernels/elements-inl.h"

HWY_BEFORE_NAMESPACE();
namespace npu::simd::HWY_NAMESPACE {

// Highway interleaves within each 128 bits. Dealing a row's quads out to those blocks first keeps the results in order.
HWY_INLINE ByteVector load_dealt(const uint8_t* at) {
  const Vector lane = hn::Iota(Int32s(), 0);
  const Vector order =
      add(multiply(hn::And(lane, splat(3)), splat(static_cast<int32_t>(lanes() / 4))), hn::ShiftRight<2>(lane));
  const Vector quads = as_vector(hn::LoadU(Uint8s(), at));
  return hn::BitCast(Uint8s(),
                     kMaxLanes == 4 ? quads : hn::TableLookupLanes(quads, hn::IndicesFromVec(Int32s(), order)));
}

// Turns a vector from each of `kRows` rows into one vector of a line, two of 16-bit pairs, or four of quads of bytes.
template <int kRows>
HWY_INLINE void interleave(const uint8_t* const (&rows)[kRows], int64_t offset, uint8_t* line) {
  const hn::Repartition<uint16_t, Int32s> pairs;
  const auto store_two = [](auto first, auto second, uint8_t* at) HWY_ATTR {
    hn::StoreU(hn::BitCast(Uint8s(), first), Uint8s(), at);
    hn::StoreU(hn::BitCast(Uint8s(), second), Uint8s(), at + vector_bytes());
  };
  if constexpr (kRows == 1) {
    hn::StoreU(hn::LoadU(Uint8s(), rows[0] + offset), Uint8s(), line);
  } else if constexpr (kRows == 2) {
    const auto a = hn::BitCast(pairs, hn::LoadU(Uint8s(), rows[0] + offset));
    const auto b = hn::BitCast(pairs, hn::LoadU(Uint8s(), rows[1] + offset));
    store_two(hn::InterleaveWholeLower(pairs, a, b), hn::InterleaveWholeUpper(pairs, a, b), line);
  } else {
    const auto store_quads = [&](ByteVector ab, ByteVector cd, uint8_t* at) HWY_ATTR {
      store_two(hn::InterleaveLower(pairs, hn::BitCast(pairs, ab), hn::BitCast(pairs, cd)),
                hn::InterleaveUpper(pairs, hn::BitCast(pairs, ab), hn::BitCast(pairs, cd)), at);
    };
    const auto a = load_dealt(rows[0] + offset);
    const auto b = load_dealt(rows[1] + offset);
    const auto c = load_dealt(rows[2] + offset);
    const auto d = load_dealt(rows[kRows - 1] + offset);
    store_quads(hn::InterleaveLower(Uint8s(), a, b), hn::InterleaveLower(Uint8s(), c, d), line);
    store_quads(hn::InterleaveUpper(Uint8s(), a, b), hn::InterleaveUpper(Uint8s(), c, d), line + 2 * vector_bytes());
  }
}

// Stages what the given rows of results need, and returns the first line. `kRows` rows go into each line; 3 stands
// for 4 where no weight needs the last byte of a quad.
template <int kRows>
HWY_NOINLINE const uint8_t* stage(const Task& task, const uint8_t* image, Range results) {
  constexpr int64_t kGrowth = kRows == 3 ? 4 : kRows;
  const auto plan = task.plan<highway::Contraction>();  // A copy, which stores of bytes cannot alias.
  const highway::Staging& staging = plan.staging;
  const int64_t* const line_rows = task.at(staging.line_rows);
  const highway::Stretch* const stretches = task.at(staging.stretches);
  const uint8_t* const padding_row = task.at(staging.padding);
  const auto padding = hn::Set(Uint8s(), padding_row[0]);
  uint8_t* const lines = task.at(staging.lines);
  const int64_t missing_rows = plan.band_rows - (results.end - results.begin);

  // A quad may reach past the window's last row, to one that no turn has made.
  const int64_t end_row = HWY_MIN(plan.input_rows, (results.end - 1) * plan.stride + staging.rows_reached);

  for (int64_t line = 0; line < staging.line_rows.size - missing_rows * staging.lines_per_row; ++line) {
    const uint8_t* rows[kRows];
    HWY_UNROLL(4)
    for (int i = 0; i < kRows; ++i) {
      const int64_t row = results.begin * plan.stride + line_rows[line] + i * staging.dilation;
      rows[i] = 0 <= row && row < end_row ? image + row * plan.input_pitch : padding_row;
    }
    uint8_t* to = lines + line * staging.line_pitch;
    for (int64_t stretch = 0; stretch < staging.stretches.size; ++stretch) {
      const auto [source, bytes] = stretches[stretch];
      if (source < 0) {
        for (int64_t i = 0; i < kGrowth * bytes; i += vector_bytes()) hn::StoreU(padding, Uint8s(), to + i);
      } else {
        for (int64_t i = 0; i < bytes; i += vector_bytes()) interleave(rows, source + i, to + kGrowth * i);
      }
      to += kGrowth * bytes;
    }
  }
  return lines;
}

// Where the offsets of the band's pixels count from.
template <Quads kQuads, typename Weight>
HWY_INLINE const uint8_t* prepare_band(const Task& task, int64_t image_index, Range results) {
  const auto& plan = task.plan<highway::Contraction>();
  const uint8_t* const image = task.at(plan.input) + image_index * plan.input_rows * plan.input_pitch;
  if (plan.staging.line_rows.size == 0) return image + results.begin * plan.stride * plan.input_pitch;
  constexpr int kRows = kQuads == Quads::PerColumn ? 4 / sizeof(Weight) : 1;
  if constexpr (kRows == 4) {
    if (plan.staging.row_taps < 4) return stage<3>(task, image, results);
  }
  return stage<kRows>(task, image, results);
}

}  // namespace npu::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
