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

// `from` and `to` are where the sample's first tile lies.
template <CopyShape kShape, typename T>
NPU_DEVICE void copy_tile(U32 tile, const T* input, I32 from, I32 to, T* output) {
  constexpr CopyShape shape = kShape;
  U32 rest = tile;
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

template <CopyShape kShape, typename T>
NPU_DEVICE void copy(Work work, const T* input, I32 from, I32 to, T* output) {
  for_each_piece<1>(work, work.samples, CopyShape(kShape).tiles(), [&](Piece piece) {
    copy_tile<kShape>(piece.column, input, from + piece.row * kShape.from_sample, to + piece.row * kShape.to_sample,
                      output);
  });
}

template <GatherShape kShape, typename T>
NPU_DEVICE void gather(Work work, const T* input, const I32* indices, T* output) {
  constexpr GatherShape shape = kShape;
  for_each_piece<1>(work, work.samples * shape.outer * shape.count, shape.inner / shape.width, [&](Piece piece) {
    const U32 outer = piece.row / shape.count;
    const U32 sample = outer / shape.outer;
    const I32 index = indices[(shape.constant_indices ? 0 : sample * shape.count) + piece.row % shape.count];
    const U32 list = shape.constant_input ? outer % shape.outer : outer;
    const U32 row = list * shape.length + scalar::clamp(index, 0, shape.length - 1);
    const U32 column = piece.column * shape.width;
    Run<T, shape.width>::load(input + (row * shape.inner + column)).store(output + (piece.row * shape.inner + column));
  });
}

}  // namespace npu::cuda
