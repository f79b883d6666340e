// Pooling and reductions. A lane takes one channel's taps in order, as floats need. Only runs, which have no channels
// to fill the lanes with, are taken in another order, where that makes no difference.
#if defined(NPU_HIGHWAY_REDUCTION_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef NPU_HIGHWAY_REDUCTION_INL_H
#undef NPU_HIGHWAY_REDUCTION_INL_H
#else
#define NPU_HIGHWAY_REDUCTION_INL_H
#endif

#include <cstdint>
#include <limits>
#include <utility>

#include <hwy/highway.h>

#include "codegen/highway/kernels/copy-inl.h"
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
  template <typename Tag>
  static HWY_INLINE auto of_lanes(Tag tag, hn::Vec<Tag> x) {
    return hn::ReduceSum(tag, x);
  }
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
  template <typename Tag>
  static HWY_INLINE auto of_lanes(Tag tag, hn::Vec<Tag> x) {
    return hn::ReduceMin(tag, x);
  }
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
  template <typename Tag>
  static HWY_INLINE auto of_lanes(Tag tag, hn::Vec<Tag> x) {
    return hn::ReduceMax(tag, x);
  }
  static int64_t offsets(int64_t count) { return HWY_MIN(count, 1); }
};

// Makes up for how the `count` elements of each result were stored.
template <typename Reducer, typename Input, int kVectors, typename Value>
HWY_INLINE void add_offsets(Tile<1, kVectors, Value>& tile, int64_t input_offset, int64_t count) {
  if constexpr (hwy::IsSame<Input, uint8_t>()) {
    const Vector offset = splat(static_cast<int32_t>(input_offset * Reducer::offsets(count)));
    for_each_sum(tile, [&](Value& result, int, int) NPU_INLINE_LAMBDA { result = add(result, offset); });
  }
}

// The taps of a window that fall inside the input. Pitches are in elements.
struct Window {
  int64_t rows;
  int64_t row_pitch;
  int64_t columns;
  int64_t column_pitch;
};

// A minimum or a maximum of bytes is a byte, so four vectors' worth are taken at once. The window is not empty.
template <typename Reducer, typename Byte>
HWY_INLINE void reduce_bytes(const Byte* corner, Window window, Byte* results) {
  const hn::Repartition<Byte, Int32s> tag;
  auto bytes = hn::LoadU(tag, corner);
  for (int64_t y = 0; y < window.rows; ++y) {
    for (int64_t x = 0; x < window.columns; ++x) {
      const auto tap = hn::LoadU(tag, corner + y * window.row_pitch + x * window.column_pitch);
      bytes = hwy::IsSame<Reducer, Maximum>() ? hn::Max(bytes, tap) : hn::Min(bytes, tap);
    }
  }
  hn::Store(bytes, tag, results);
}

template <typename Reducer, typename Number, int kVectors, typename Value, typename Input>
HWY_INLINE void reduce_window(Tile<1, kVectors, Value>& tile, const Input* corner, Window window,
                              int64_t input_offset) {
  alignas(highway::kAlignment) [[maybe_unused]] Input reduced[4 * kMaxLanes];
  if constexpr (sizeof(Input) == 1 && kVectors > 1 && !hwy::IsSame<Reducer, Sum>()) {
    if (window.rows * window.columns > 1) {
      reduce_bytes<Reducer>(std::exchange(corner, reduced), window, reduced);
      window.rows = window.columns = 1;
    }
  }
  fill(tile, Reducer::template kOfNothing<Number>);
  for (int64_t y = 0; y < window.rows; ++y) {
    for (int64_t x = 0; x < window.columns; ++x) {
      const Input* const tap = corner + y * window.row_pitch + x * window.column_pitch;
      for_each_sum(tile, [&](Value& result, int, int i)
                             NPU_INLINE_LAMBDA { result = Reducer::combine(result, load(tap + i * lanes())); });
    }
  }
  add_offsets<Reducer, Input>(tile, input_offset, window.rows * window.columns);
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
    const int64_t end_pixel = (image * plan.rows.taps.size + rows.end) * plan.columns.taps.size;
    for (int64_t row = rows.begin; row < rows.end; ++row) {
      const highway::Taps down = row_taps[row];
      const Input* const top = task.at<Input>(plan.input) + (image * plan.rows.input_extent + down.first) * pitch;
      int64_t pixel = (image * plan.rows.taps.size + row) * plan.columns.taps.size;
      for (int64_t column = 0; column < plan.columns.taps.size; ++column, ++pixel) {
        const highway::Taps across = column_taps[column];
        const Window window = {down.count, plan.rows.dilation * pitch, across.count,
                               plan.columns.dilation * plan.channels};
        for (int64_t channel = 0; channel < plan.channels; channel += kVectors * lanes()) {
          const Input* const corner = top + across.first * plan.channels + channel;
          with_tile<1, kVectors, decltype(load(corner))>([&](auto& tile) NPU_INLINE_LAMBDA {
            reduce_window<Reducer, Number>(tile, corner, window, plan.input_offset);
            finish(tile, expression, {pixel, channel, plan.channels, (end_pixel - pixel) * plan.channels - channel});
          });
        }
      }
    }
  }
}

// For 32-bit integers, and for the least or the greatest of floats.
template <typename Reducer, typename Number, typename Input>
HWY_INLINE Number reduce_run(const Input* input, const highway::Runs& plan) {
  const hn::Rebind<Number, Int32s> tag;
  const auto nothing = splat(Reducer::template kOfNothing<Number>);
  const int64_t last = (plan.length - 1) / lanes() * lanes();
  auto results = hn::IfThenElse(hn::FirstN(tag, plan.length - last), load(input + last), nothing);
  results = Reducer::combine(nothing, results);  // Which passes over NaNs.
  for (int64_t i = 0; i < last; i += lanes()) results = Reducer::combine(results, load(input + i));
  const Number result = Reducer::of_lanes(tag, results);
  if constexpr (hwy::IsFloat<Number>()) {
    // The order shows only in the sign of a zero, which is the first one's.
    while (result == 0 && *input != 0) ++input;
    return result == 0 ? *input : result;
  }
  return result;
}

// A sum of floats depends on its order, so each of `runs` gets a lane. They are transposed a stretch at a time, which
// stays in the first-level cache.
inline void sum_runs_in_order(const float* input, int64_t runs, int64_t length, float* results) {
  constexpr int64_t kStretch = 128;
  constexpr int64_t kSize = sizeof(float);
  alignas(highway::kAlignment) float turned[kStretch * kMaxLanes];
  Floats sums = splat(0.0F);
  for (int64_t start = 0; start < length; start += kStretch) {
    const int64_t count = HWY_MIN(kStretch, length - start);
    transpose<uint32_t>(reinterpret_cast<const uint8_t*>(input + start), reinterpret_cast<uint8_t*>(turned),
                        {count, kSize, kSize * lanes()}, {runs, kSize * length, kSize});
    for (int64_t i = 0; i < count; ++i) sums = add(sums, load(turned + i * lanes()));
  }
  store(sums, results, runs);
}

template <typename Reducer, typename Number, typename Input, typename Expression>
void reduce_runs(const Task& task) {
  const auto plan = task.plan<highway::Runs>();
  const Expression expression = {task};
  const Range groups = task.share((plan.count + lanes() - 1) / lanes());
  for (int64_t first = groups.begin * lanes(); first < groups.end * lanes(); first += lanes()) {
    Number results[kMaxLanes] = {};
    const Input* const input = task.at<Input>(plan.input) + first * plan.length;
    const int64_t runs = HWY_MIN(lanes(), plan.count - first);
    if constexpr (hwy::IsFloat<Number>() && hwy::IsSame<Reducer, Sum>()) {
      sum_runs_in_order(input, runs, plan.length, results);
    } else {
      for (int64_t run = 0; run < runs; ++run) {
        results[run] = reduce_run<Reducer, Number>(input + run * plan.length, plan);
      }
    }
    with_tile<1, 1, decltype(load(results))>([&](auto& tile) NPU_INLINE_LAMBDA {
      tile(0) = load(results);
      add_offsets<Reducer, Input>(tile, plan.input_offset, plan.length);
      finish(tile, expression, {0, first, plan.count, plan.count - first});
    });
  }
}

}  // namespace npu::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
