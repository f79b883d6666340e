// Moves and gathers. They only copy, so their elements are unsigned integers of the right size.
#pragma once

#include "codegen/cuda/kernels/shapes.h"
#include "codegen/cuda/kernels/team.cuh"

namespace npu::cuda {

// Neighbouring elements that travel in one access.
template <typename T, U32 kCount>
struct alignas(kCount * sizeof(T)) Run {
  T elements[kCount];

  static NPU_DEVICE Run load(const T* from) { return *reinterpret_cast<const Run*>(from); }
  NPU_DEVICE void store(T* to) const { *reinterpret_cast<Run*>(to) = *this; }
};

// The tile is read by columns and written by rows, so that both are wide accesses.
template <CopyShape kShape, typename T>
NPU_DEVICE void transpose_tile(const T* from, T* to) {
  constexpr CopyShape shape = kShape;
  Run<T, shape.height> columns[shape.width];
#pragma unroll
  for (I32 x = 0; x < I32{shape.width}; ++x) columns[x] = columns[x].load(from + x * shape.column_stride);
#pragma unroll
  for (U32 y = 0; y < shape.height; ++y) {
    Run<T, shape.width> row;
#pragma unroll
    for (U32 x = 0; x < shape.width; ++x) row.elements[x] = columns[x].elements[y];
    row.store(to + y * shape.row_stride);
  }
}

// A thread copies one tile. `from` and `to` are where the first lies.
template <CopyShape kShape, typename T>
NPU_DEVICE void copy(Work work, const T* input, I32 from, I32 to, T* output) {
  constexpr CopyShape shape = kShape;
  const Team thread = find_team<1>(work, shape.tiles());
  if (thread.row >= work.samples) return;
  from += thread.row * shape.from_sample;
  to += thread.row * shape.to_sample;

  U32 rest = thread.column;
#pragma unroll
  for (U32 i = 0; i < kMostAxes; ++i) {
    const CopyAxis axis = shape.axes[i];
    from += static_cast<I32>(rest % axis.tiles) * axis.from_stride;
    to += static_cast<I32>(rest % axis.tiles) * axis.to_stride;
    rest /= axis.tiles;
  }

  if constexpr (shape.column_stride == 1) {
    Run<T, shape.width>::load(input + from).store(output + to);
  } else {
    transpose_tile<kShape>(input + from, output + to);
  }
}

template <GatherShape kShape, typename T>
NPU_DEVICE void gather(Work work, const T* input, const I32* indices, T* output) {
  constexpr GatherShape shape = kShape;
  const Team thread = find_team<1>(work, shape.inner / shape.width);
  const U32 outer = thread.row / shape.count;
  const U32 sample = outer / shape.outer;
  if (sample >= work.samples) return;

  const I32 index = indices[(shape.constant_indices ? 0 : sample * shape.count) + thread.row % shape.count];
  const U32 list = shape.constant_input ? outer % shape.outer : outer;
  const U32 row = list * shape.length + scalar::clamp(index, 0, shape.length - 1);
  const U32 column = thread.column * shape.width;
  Run<T, shape.width>::load(input + (row * shape.inner + column)).store(output + (thread.row * shape.inner + column));
}

}  // namespace npu::cuda
