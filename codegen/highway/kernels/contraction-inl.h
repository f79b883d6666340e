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

// Before VNNI, x86 multiplies bytes exactly only as i16. So a band and a strip are widened once, and not in each step.
// With few pixels there is nothing to gain.
constexpr bool widens_first(Quads quads, int rows, int weight_size) {
  return kIsX86 && HWY_TARGET > HWY_AVX3_DL && weight_size == 1 && quads == Quads::Shared && rows > 2;
}

inline HWY_NOINLINE Pixels widen_band(const Task& task, Pixels pixels) {
  const highway::WideCopies& wide = task.plan<highway::Contraction>().wide;
  const hn::Repartition<int16_t, Int32s> int16s;
  int16_t* const inputs = task.at<int16_t>(wide.inputs);
  for (int64_t i = 0, end = pixels.offsets[pixels.count - 1] + wide.reach; i < end; i += hn::Lanes(int16s)) {
    const auto bytes = hn::LoadU(hn::Rebind<uint8_t, decltype(int16s)>(), pixels.input + i);
    hn::Store(hn::PromoteTo(int16s, bytes), int16s, inputs + i);
  }
  int64_t* const offsets = task.at<int64_t>(wide.pixel_offsets);
  for (int64_t i = 0; i < pixels.count; ++i) offsets[i] = 2 * pixels.offsets[i];
  return {task.at(wide.inputs), offsets, pixels.first, pixels.count};
}

// Each step becomes two, for the halves of its quads.
template <int kVectors>
HWY_NOINLINE Strip<int16_t> widen_strip(const Task& task, Strip<int8_t> strip) {
  const highway::WideCopies& wide = task.plan<highway::Contraction>().wide;
  const hn::Repartition<int16_t, Int32s> int16s;
  const int64_t pitch = kVectors * hn::Lanes(int16s);
  int16_t* const weights = task.at<int16_t>(wide.weights);
  int64_t* const offsets = task.at<int64_t>(wide.step_offsets);
  for (int64_t step = 0; step < strip.steps; ++step) {
    offsets[2 * step] = 2 * strip.offsets[step];
    offsets[2 * step + 1] = offsets[2 * step] + 4;
    unrolled<kVectors>([&](int vector) NPU_INLINE_LAMBDA {
      const auto quads =
          hn::LoadU(hn::RebindToSigned<Uint8s>(), strip.weights + step * strip.step_pitch + vector * vector_bytes());
      const auto even = hn::PromoteEvenTo(int16s, quads);
      const auto odd = hn::PromoteOddTo(int16s, quads);
      int16_t* const to = weights + 2 * step * pitch + vector * hn::Lanes(int16s);
      hn::Store(hn::InterleaveEven(int16s, even, odd), int16s, to);
      hn::Store(hn::InterleaveOdd(int16s, even, odd), int16s, to + pitch);
    });
  }
  return {offsets, 2 * strip.steps, weights, pitch, strip.biases};
}

template <Quads kQuads, bool kEndsInHalf, int kRows, int kVectors, typename Sum, typename Weight>
HWY_INLINE void take_steps(Tile<kRows, kVectors, Sum>& tile, const uint8_t* const (&rows)[kRows],
                           const Strip<Weight>& strip, Range steps) {
  const Weight* weights = strip.weights + steps.begin * strip.step_pitch;
  const int64_t* offset = strip.offsets + steps.begin;
  const int64_t* const end = strip.offsets + steps.end;
  if constexpr (kRows * kVectors <= 4 && !hwy::IsFloat<Weight>()) {  // So few sums would wait for their last products.
    with_tile<kRows, kVectors>([&](auto& odd) NPU_INLINE_LAMBDA {
      fill(odd, 0);
      for (; offset + 1 < end; offset += 2, weights += 2 * strip.step_pitch) {
        accumulate<kQuads, kEndsInHalf>(tile, rows, offset[0], weights);
        accumulate<kQuads, kEndsInHalf>(odd, rows, offset[1], weights + strip.step_pitch);
      }
      for_each_sum(tile, [&](Sum& sum, int row, int vector) NPU_INLINE_LAMBDA { sum = add(sum, odd(row, vector)); });
    });
  }
  HWY_UNROLL(1)
  for (; offset < end; ++offset, weights += strip.step_pitch) {
    accumulate<kQuads, kEndsInHalf>(tile, rows, *offset, weights);
  }
}

template <Quads kQuads, bool kEndsInHalf, int kRows, int kVectors, typename Sum, typename Weight>
HWY_INLINE void compute_sums(Tile<kRows, kVectors, Sum>& tile, const uint8_t* const (&rows)[kRows],
                             const Strip<Weight>& strip) {
  if constexpr (hwy::IsSame<Sum, Longs>()) {
    constexpr int64_t kStepsThatFit = 128;  // In 32 bits: each adds two products of 16 by 9 bits.
    fill(tile, int64_t{0});
    for (int64_t step = 0; step < strip.steps; step += kStepsThatFit) {
      with_tile<kRows, kVectors>([&](auto& part) NPU_INLINE_LAMBDA {
        fill(part, 0);
        take_steps<kQuads, kEndsInHalf>(part, rows, strip, {step, HWY_MIN(step + kStepsThatFit, strip.steps)});
        for_each_sum(
            tile, [&](Sum& sum, int row, int vector) NPU_INLINE_LAMBDA { sum = add(sum, to_i64(part(row, vector))); });
      });
    }
  } else {
    for_each_sum(tile, [&](Sum& sum, int, int vector) NPU_INLINE_LAMBDA {
      if constexpr (hwy::IsFloat<Weight>()) {
        sum = splat(0.0F);
      } else {
        sum = load(strip.biases + vector * lanes());
      }
    });
    take_steps<kQuads, kEndsInHalf>(tile, rows, strip, {0, strip.steps});
  }
}

template <Quads kQuads, bool kEndsInHalf, int kRows, int kVectors, typename Weight, typename Expression>
HWY_INLINE void multiply_strip(Pixels pixels, Strip<Weight> strip, const Expression& expression, Frame frame) {
  for (int64_t next = 0; next < pixels.count; next += kRows) {
    const int64_t pixel = HWY_MIN(next, pixels.count - kRows);  // The last tile overlaps the one before it.
    const uint8_t* rows[kRows];
    HWY_UNROLL(32)
    for (int row = 0; row < kRows; ++row) rows[row] = pixels.input + pixels.offsets[pixel + row];
    frame.row = pixels.first + pixel;
    with_tile<kRows, kVectors, typename Expression::Core>([&](auto& tile) NPU_INLINE_LAMBDA {
      compute_sums<kQuads, kEndsInHalf>(tile, rows, strip);
      finish(tile, expression, frame);
    });
  }
}

// How many vectors wide a tile is, for `width` columns and at most `rows` rows. Narrow vectors take several strips.
constexpr int count_tile_vectors(int width, int rows) {
  const int across = (width + kMinLanes - 1) / kMinLanes;
  return across <= 3 || kMinLanes == highway::kColumnGroup ? across : across % 4 == 0 && rows <= 2 ? 4 : 2;
}

// Blocks have up to `kWidth` filters, a multiple of 8. A tile has `kMaxRows` rows and a block's columns, or less if
// registers are short.
template <Quads kQuads, int kWidth, int kMaxRows, typename Weight, typename Expression>
HWY_INLINE void multiply_block(const Task& task, int64_t image, Pixels pixels, const highway::FilterBlock block,
                               const Expression& expression) {
  constexpr int kVectors = count_tile_vectors(kWidth, kMaxRows);
  constexpr int kRows = HWY_MIN(kMaxRows, kMaxTileVectors / kVectors);
  constexpr bool kEndsInHalf = kWidth % kMinLanes != 0;
  const auto& plan = task.plan<highway::Contraction>();
  const highway::Filters& filters = plan.filters;
  HWY_UNROLL(1)
  for (int64_t first = 0; first < block.filters; first += kVectors * lanes()) {
    const int64_t column = block.column + first;
    const Strip<Weight> strip = {
        task.at(filters.step_offsets) + block.first_step, block.steps,
        task.at<Weight>(filters.weights + image * filters.image_pitch + block.weights + 4 * first),
        filters.step_pitch / int64_t{sizeof(Weight)}, task.at(plan.biases) + column};
    const Frame frame = {0, column, plan.columns, block.filters - first};
    if constexpr (widens_first(kQuads, kMaxRows, sizeof(Weight))) {
      multiply_strip<kQuads, kEndsInHalf, kRows, kVectors>(pixels, widen_strip<kVectors>(task, strip), expression,
                                                           frame);
    } else {
      multiply_strip<kQuads, kEndsInHalf, kRows, kVectors>(pixels, strip, expression, frame);
    }
    if constexpr (kQuads == Quads::PerColumn) pixels.input += kVectors * vector_bytes();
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
      Pixels pixels = {prepare_band<kQuads, Weight>(task, image, band), task.at(plan.pixel_offsets),
                       (image * plan.output_rows + band.begin) * plan.pixels_in_row,
                       (band.end - band.begin) * plan.pixels_in_row};
      if constexpr (widens_first(kQuads, kMaxRows, sizeof(Weight))) pixels = widen_band(task, pixels);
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
