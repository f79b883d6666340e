// An operator with no core: each thread runs the epilogue on a few neighbouring elements.
#pragma once

#include "codegen/cuda/kernels/shapes.h"
#include "codegen/cuda/kernels/team.cuh"

namespace npu::cuda {

template <MapShape kShape, typename Epilogue>
NPU_DEVICE void map(Work work, const Epilogue& finish) {
  constexpr MapShape shape = kShape;
  const Team thread = find_team<1>(work, shape.columns / shape.width);
  if (thread.row >= work.samples * shape.rows) return;
  const I32 no_cores[shape.width] = {};
  finish(thread.row, thread.column * shape.width, no_cores);
}

}  // namespace npu::cuda
