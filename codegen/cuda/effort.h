// Estimates what a thread spends on a tile, by counting instructions as the compiler writes them for a quantized layer.
// The figures only have to put one operator's tiles in order.
#pragma once

#include "codegen/cuda/kernels/shapes.h"

namespace npu::cuda {

struct Effort {
  double for_column =
      0;  // Instructions that only depend on the filters, which a thread that keeps its column runs once.
  double for_piece = 0;  // The others.
  double registers = 0;
};

// `in_global_memory` says where the step's tensors are.
Effort estimate_effort(const ContractionShape& shape, bool in_global_memory);
Effort estimate_effort(const DepthwiseShape& shape, bool in_global_memory);

}  // namespace npu::cuda
