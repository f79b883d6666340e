// Every contraction is one product of pixels and blocks of filters. A pixel is an offset into the input, and a block
// is a list of steps, each an offset from the pixel and a quad of weights for each filter. Strides, dilation, groups
// and zero points are all in those tables, so the kernel knows nothing of them.
#if defined(NPU_HIGHWAY_CONTRACTION_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef NPU_HIGHWAY_CONTRACTION_INL_H
#undef NPU_HIGHWAY_CONTRACTION_INL_H
#else
#define NPU_HIGHWAY_CONTRACTION_INL_H
#endif

#include <cstdint>

#include <hwy/highway.h>

#include "codegen/highway/kernels/expression-inl.h"
#include "codegen/highway/kernels/staging-inl.h"

HWY_BEFORE_NAMESPACE();
namespace npu::simd::HWY_NAMESPACE {

// Some of a block's filters: as many as a tile has columns.
template <typename Weight>
struct Strip {
  const int64_t* offsets;
  int64_t steps;
  const Weight* weights;
  int64_t step_pitch;  // In weights.
  const int32_t* biases;
};

// The pixels of one band.
struct Pixels {
  const uint8_t* input;
  const int64_t* offsets;
  int64_t first;  // In the results.
  int64_t count;
};

template <Quads kQuads, int kRows, int kVectors, typename Sum, typename Weight>
HWY_INLINE void take_steps(Tile<kRows, kVectors, Sum>& tile, const uint8_t* const (&rows)[kRows],
                           const Strip<Weight>& strip, Range steps) {
  const Weight* weights = strip.weights + steps.begin * strip.step_pitch;
  const int64_t* offset = strip.offsets + steps.begin;
  const int64_t* const end = strip.offsets + steps.end;
  if constexpr (kRows * kVectors <= 4 && !hwy::IsFloat<Weight>()) {  // So few sums would wait for their last products.
    auto odd = zero_tile<int32_t, kRows, kVectors>();
    for (; offset + 1 < end; offset += 2, weights += 2 * strip.step_pitch) {
      accumulate<kQuads>(tile, rows, offset[0], weights);
      accumulate<kQuads>(odd, rows, offset[1], weights + strip.step_pitch);
    }
    for_each_sum(tile, [&](Sum& sum, int row, int vector) HWY_ATTR { sum = add(sum, odd.sums[row][vector]); });
  }
  HWY_UNROLL(1)
  for (; offset < end; ++offset, weights += strip.step_pitch) accumulate<kQuads>(tile, rows, *offset, weights);
}

template <Quads kQuads, int kRows, int kVectors, typename Sum, typename Weight>
HWY_INLINE void compute_sums(Tile<kRows, kVectors, Sum>& tile, const uint8_t* const (&rows)[kRows],
                             const Strip<Weight>& strip) {
  if constexpr (hwy::IsSame<Sum, Longs>()) {
    constexpr int64_t kStepsThatFit = 128;  // In 32 bits: each adds two products of 16 by 9 bits.
    tile = zero_tile<int64_t, kRows, kVectors>();
    for (int64_t step = 0; step < strip.steps; step += kStepsThatFit) {
      auto narrow = zero_tile<int32_t, kRows, kVectors>();
      take_steps<kQuads>(narrow, rows, strip, {step, HWY_MIN(step + kStepsThatFit, strip.steps)});
      for_each_sum(tile,
                   [&](Sum& sum, int row, int vector) HWY_ATTR { sum = add(sum, to_i64(narrow.sums[row][vector])); });
    }
  } else {
    for_each_sum(tile, [&](Sum& sum, int, int vector) HWY_ATTR {
      if constexpr (hwy::IsFloat<Weight>()) {
        sum = splat(0.0F);
      } else {
        sum = load(strip.biases + vector * kLanes);
      }
    });
    take_steps<kQuads>(tile, rows, strip, {0, strip.steps});
  }
}

template <Quads kQuads, int kRows, int kVectors, typename Weight, typename Expression>
HWY_INLINE void multiply_strip(Pixels pixels, Strip<Weight> strip, const Expression& expression, Frame frame) {
  for (int64_t next = 0; next < pixels.count; next += kRows) {
    const int64_t pixel = HWY_MIN(next, pixels.count - kRows);  // The last tile overlaps the one before it.
    const uint8_t* rows[kRows];
    HWY_UNROLL(32)
    for (int row = 0; row < kRows; ++row) rows[row] = pixels.input + pixels.offsets[pixel + row];
    Tile<kRows, kVectors, typename Expression::Core> tile;
    compute_sums<kQuads>(tile, rows, strip);
    frame.row = pixels.first + pixel;
    finish(tile, expression, frame);
  }
}

// Blocks are `kWidth` filters wide. A tile has `kMaxRows` rows and a block's columns, or less if registers are short.
template <Quads kQuads, int kWidth, int kMaxRows, typename Weight, typename Expression>
HWY_INLINE void multiply_block(const Task& task, int64_t image, Pixels pixels, const highway::FilterBlock block,
                               const Expression& expression) {
  constexpr int kAcross = kWidth / kLanes;
  constexpr int kVectors = kLanes == highway::kColumnGroup ? kAcross : kAcross % 4 == 0 && kMaxRows <= 2 ? 4 : 2;
  constexpr int kRows = HWY_MIN(kMaxRows, kMaxTileVectors / kVectors);
  const auto& plan = task.plan<highway::Contraction>();
  const highway::Filters& filters = plan.filters;
  HWY_UNROLL(1)
  for (int64_t first = 0; first < block.filters; first += kVectors * kLanes) {
    const int64_t column = block.column + first;
    const Strip<Weight> strip = {
        task.at(filters.step_offsets) + block.first_step, block.steps,
        task.at<Weight>(filters.weights + image * filters.image_pitch + block.weights + 4 * first),
        filters.step_pitch / int64_t{sizeof(Weight)}, task.at(plan.biases) + column};
    multiply_strip<kQuads, kRows, kVectors>(pixels, strip, expression,
                                            {0, column, plan.columns, block.filters - first});
    if constexpr (kQuads == Quads::PerColumn) pixels.input += kVectors * kVectorBytes;
  }
}

template <Quads kQuads, int kWidth, int kMaxRows, typename Weight, typename Expression>
void contract(const Task& task) {
  const auto& plan = task.plan<highway::Contraction>();
  const Expression expression = {task};
  const int64_t block_count = plan.filters.blocks.size;
  const Range blocks = plan.splits_filters ? task.share(block_count) : Range{0, block_count};
  const auto [images, rows] = plan.splits_filters ? highway::Share{{0, plan.batch}, {0, plan.output_rows}}
                                                  : task.share(plan.batch, plan.output_rows);
  for (int64_t image = images.begin; image < images.end; ++image) {
    for (int64_t next = rows.begin; next < rows.end; next += plan.band_rows) {
      const int64_t end = HWY_MIN(next + plan.band_rows, rows.end);
      const Range band = {HWY_MIN(next, end - plan.fewest_band_rows), end};
      const Pixels pixels = {prepare_band<kQuads, Weight>(task, image, band), task.at(plan.pixel_offsets),
                             (image * plan.output_rows + band.begin) * plan.pixels_in_row,
                             (band.end - band.begin) * plan.pixels_in_row};
      for (int64_t block = blocks.begin; block < blocks.end; ++block) {
        multiply_block<kQuads, kWidth, kMaxRows, Weight>(task, image, pixels, task.at(plan.filters.blocks)[block],
                                                         expression);
      }
    }
  }
}

}  // namespace npu::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
