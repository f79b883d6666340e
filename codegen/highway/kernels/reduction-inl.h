// The cores that multiply nothing: maps, pooling and reductions.
#if defined(NPU_HIGHWAY_REDUCTION_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef NPU_HIGHWAY_REDUCTION_INL_H
#undef NPU_HIGHWAY_REDUCTION_INL_H
#else
#define NPU_HIGHWAY_REDUCTION_INL_H
#endif

#include <cstdint>
#include <limits>

#include <hwy/highway.h>

#include "codegen/highway/kernels/expression-inl.h"

HWY_BEFORE_NAMESPACE();
namespace npu::simd::HWY_NAMESPACE {

// `kOfNothing<T>` is a reducer's neutral value. It adds `offsets(count)` offsets to what `count` elements give.
struct Sum {
  template <typename T>
  static constexpr T kOfNothing = 0;

  template <typename Value>
  static HWY_INLINE Value combine(Value a, Value b) {
    return add(a, b);
  }
  static HWY_INLINE int32_t of_lanes(Vector x) { return hn::ReduceSum(Int32s(), x); }
  static int64_t offsets(int64_t count) { return count; }
};

struct Minimum {
  template <typename T>
  static constexpr T kOfNothing =
      hwy::IsFloat<T>() ? std::numeric_limits<T>::infinity() : std::numeric_limits<T>::max();

  template <typename Value>
  static HWY_INLINE Value combine(Value a, Value b) {
    return minimum(a, b);
  }
  static HWY_INLINE int32_t of_lanes(Vector x) { return hn::ReduceMin(Int32s(), x); }
  static int64_t offsets(int64_t count) { return HWY_MIN(count, 1); }
};

struct Maximum {
  template <typename T>
  static constexpr T kOfNothing =
      hwy::IsFloat<T>() ? -std::numeric_limits<T>::infinity() : std::numeric_limits<T>::min();

  template <typename Value>
  static HWY_INLINE Value combine(Value a, Value b) {
    return maximum(a, b);
  }
  static HWY_INLINE int32_t of_lanes(Vector x) { return hn::ReduceMax(Int32s(), x); }
  static int64_t offsets(int64_t count) { return HWY_MIN(count, 1); }
};

template <int kVectors, typename Expression>
void map(const Task& task) {
  constexpr int64_t kWidth = kVectors * kLanes;
  const auto plan = task.plan<highway::Map>();
  const Expression expression = {task};
  const auto [rows, tiles] = task.share(plan.rows, (plan.columns + kWidth - 1) / kWidth);
  for (int64_t row = rows.begin; row < rows.end; ++row) {
    for (int64_t column = tiles.begin * kWidth; column < tiles.end * kWidth; column += kWidth) {
      finish(zero_tile<int32_t, 1, kVectors>(), expression, {row, column, plan.columns, plan.columns - column});
    }
  }
}

// The taps of a window that fall inside the input. Pitches are in elements.
struct Window {
  int64_t rows;
  int64_t row_pitch;
  int64_t columns;
  int64_t column_pitch;
};

template <typename Reducer, typename Number, int kVectors, typename Input>
HWY_INLINE auto reduce_window(const Input* corner, Window window, int64_t input_offset) {
  Tile<1, kVectors, decltype(load(corner))> tile;
  auto& results = tile.sums[0];
  HWY_UNROLL(4)
  for (int i = 0; i < kVectors; ++i) results[i] = splat(Reducer::template kOfNothing<Number>);
  for (int64_t y = 0; y < window.rows; ++y) {
    for (int64_t x = 0; x < window.columns; ++x) {
      const Input* const tap = corner + y * window.row_pitch + x * window.column_pitch;
      HWY_UNROLL(4)
      for (int i = 0; i < kVectors; ++i) results[i] = Reducer::combine(results[i], load(tap + i * kLanes));
    }
  }
  if constexpr (sizeof(Input) == 1) {
    const Vector offset = splat(static_cast<int32_t>(input_offset * Reducer::offsets(window.rows * window.columns)));
    HWY_UNROLL(4)
    for (int i = 0; i < kVectors; ++i) results[i] = add(results[i], offset);
  }
  return tile;
}

// `Number` is the type of one lane.
template <typename Reducer, typename Number, typename Input, int kVectors, typename Expression>
void pool(const Task& task) {
  const auto plan = task.plan<highway::Pooling>();
  const Expression expression = {task};
  const highway::Taps* const row_taps = task.at(plan.rows.taps);
  const highway::Taps* const column_taps = task.at(plan.columns.taps);
  const int64_t pitch = plan.columns.input_extent * plan.channels;
  const auto [images, rows] = task.share(plan.batch, plan.rows.taps.size);
  for (int64_t image = images.begin; image < images.end; ++image) {
    for (int64_t row = rows.begin; row < rows.end; ++row) {
      const highway::Taps down = row_taps[row];
      const Input* const top = task.at<Input>(plan.input) + (image * plan.rows.input_extent + down.first) * pitch;
      int64_t pixel = (image * plan.rows.taps.size + row) * plan.columns.taps.size;
      for (int64_t column = 0; column < plan.columns.taps.size; ++column, ++pixel) {
        const highway::Taps across = column_taps[column];
        const Window window = {down.count, plan.rows.dilation * pitch, across.count,
                               plan.columns.dilation * plan.channels};
        for (int64_t channel = 0; channel < plan.channels; channel += kVectors * kLanes) {
          const Input* const corner = top + across.first * plan.channels + channel;
          finish(reduce_window<Reducer, Number, kVectors>(corner, window, plan.input_offset), expression,
                 {pixel, channel, plan.channels, plan.channels - channel});
        }
      }
    }
  }
}

// For 32-bit integers, which can be taken in any order.
template <typename Reducer, typename Input, typename Expression>
void reduce_runs(const Task& task) {
  const auto plan = task.plan<highway::Runs>();
  const Expression expression = {task};
  const Vector nothing = splat(Reducer::template kOfNothing<int32_t>);
  const Vector offset = splat(static_cast<int32_t>(plan.input_offset * Reducer::offsets(plan.length)));
  const int64_t last = (plan.length - 1) / kLanes * kLanes;
  const Range groups = task.share((plan.count + kLanes - 1) / kLanes);
  for (int64_t first = groups.begin * kLanes; first < groups.end * kLanes; first += kLanes) {
    int32_t results[kLanes] = {};
    for (int64_t run = first; run < HWY_MIN(first + kLanes, plan.count); ++run) {
      const Input* const input = task.at<Input>(plan.input) + run * plan.length;
      Vector result = hn::IfThenElse(hn::FirstN(Int32s(), plan.length - last), load(input + last), nothing);
      for (int64_t i = 0; i < last; i += kLanes) result = Reducer::combine(result, load(input + i));
      results[run - first] = Reducer::of_lanes(result);
    }
    finish(Tile<1, 1>{{{add(load(results), offset)}}}, expression, {0, first, plan.count, plan.count - first});
  }
}

}  // namespace npu::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
