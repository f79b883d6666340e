// Pooling, and reduction along an axis, which is pooling with a window as long as that axis.
//
// A team takes a few neighbouring channels of one pixel. Its lanes share out the taps, and then combine what they found
// by warp shuffles. Floats must be taken in order, so their teams have one lane.
#pragma once

#include "codegen/cuda/kernels/team.cuh"
#include "codegen/cuda/kernels/window.cuh"

namespace npu::cuda {

NPU_DEVICE I32 combine(Reducer reducer, I32 a, I32 b) {
  if (reducer == Reducer::Sum) return scalar::add(a, b);
  return reducer == Reducer::Minimum ? scalar::minimum(a, b) : scalar::maximum(a, b);
}

NPU_DEVICE I64 combine(Reducer reducer, I64 a, I64 b) {
  if (reducer == Reducer::Sum) return scalar::i64::add(a, b);
  return reducer == Reducer::Minimum ? scalar::i64::minimum(a, b) : scalar::i64::maximum(a, b);
}

NPU_DEVICE F32 combine(Reducer reducer, F32 a, F32 b) {
  if (reducer == Reducer::Sum) return scalar::f32::add(a, b);
  return reducer == Reducer::Minimum ? scalar::f32::minimum(a, b) : scalar::f32::maximum(a, b);
}

template <ReductionShape kShape, typename Input, typename Epilogue>
NPU_DEVICE void reduce_piece(Piece piece, U32 pixels, const Input* input, Lane<Input> neutral, const Epilogue& finish) {
  constexpr ReductionShape shape = kShape;
  constexpr Window window = shape.window;
  constexpr U32 result_count = shape.across_channels ? 1 : shape.width;

  const U32 pixel = at_most_last(piece.row, pixels);
  const U32 channel = piece.column * shape.width;
  const Place corner = corner_of(window, pixel);

  Lane<Input> results[result_count];
#pragma unroll
  for (auto& result : results) result = neutral;

#pragma unroll 4
  for (U32 tap = piece.lane; tap < window.taps(); tap += shape.lanes) {
    const Place place = corner + step_to(window, tap, channel);
    if (!is_inside(window, place)) continue;
    const auto values = load_packed<shape.width>(input + place.element);
#pragma unroll
    for (U32 i = 0; i < shape.width; ++i) {
      results[i % result_count] = combine(shape.reducer, results[i % result_count], values[i]);
    }
  }

#pragma unroll
  for (U32 flip = 1; flip < shape.lanes; flip *= 2) {
#pragma unroll
    for (auto& result : results) result = combine(shape.reducer, result, exchange(result, flip));
  }
  if (piece.lane == 0 && piece.row < pixels) finish(pixel, channel, results);
}

template <ReductionShape kShape, typename Input, typename Epilogue>
NPU_DEVICE void reduction(Work work, const Input* input, Lane<Input> neutral, const Epilogue& finish) {
  constexpr ReductionShape shape = kShape;
  constexpr U32 columns = shape.window.channels / shape.width;
  constexpr U32 warp_teams = kWarpThreads / shape.lanes;
  const U32 pixels = work.samples * shape.window.pixels();
  // A shuffle needs the whole warp, so the last one is filled with spare pieces.
  for_each_piece<shape.lanes>(work, divide_up(pixels * columns, warp_teams) * warp_teams, 1, [&](Piece piece) {
    reduce_piece<kShape>({piece.row / columns, piece.row % columns, piece.lane}, pixels, input, neutral, finish);
  });
}

}  // namespace npu::cuda
