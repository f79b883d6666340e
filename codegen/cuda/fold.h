// A convolution with few channels or filters leaves loads narrow and tiles half empty. Folding makes one row of the
// implicit GEMM out of several neighbouring pixels: their windows become one wider window, and each pixel gets its own
// copy of the filters, with zeros where its window does not reach. The bytes in and out stay where they are.
//
//   a line of input   | r g b | r g b | r g b | r g b | r g b | r g b | ...
//   read as           |  4 bytes  |  4 bytes  |  4 bytes  |  4 bytes  |
//   first pixel       | w w w   w w w   w w w   0 0 0   0 0 0   0     |
//   second pixel      | 0 0 0   0 0 0   w w w   w w w   w w w   0     |
#pragma once

#include <vector>

#include "codegen/cuda/kernels/shapes.h"

namespace npu::cuda {

struct Fold {
  ContractionShape shape;
  U32 lead_bytes = 0;    // In a line of the folded window, before the first pixel's window,
  U32 stride_bytes = 0;  // and from there to the next pixel's.
};

// The first is `shape` as it is.
std::vector<Fold> list_folds(const ContractionShape& shape);

}  // namespace npu::cuda
