// An operator with no core: each thread runs the epilogue on a few neighbouring elements.
#pragma once

#include "codegen/cuda/kernels/shapes.h"
#include "codegen/cuda/kernels/team.cuh"

namespace npu::cuda {

template <MapShape kShape, typename Epilogue>
NPU_DEVICE void map(Work work, const Epilogue& finish) {
  constexpr MapShape shape = kShape;
  for_each_piece<1>(work, work.samples * shape.rows, shape.columns / shape.width, [&](Piece piece) {
    const I32 no_cores[shape.width] = {};
    finish(piece.row, piece.column * shape.width, no_cores);
  });
}

}  // namespace npu::cuda
