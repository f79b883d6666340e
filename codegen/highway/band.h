// A contraction is computed a band of output rows at a time, so that its input stays in the cache. This says where
// each byte that a band needs lies: in the input tensor itself if no padding is involved, and else in the lines that
// kernels/staging-inl.h makes.
#pragma once

#include <vector>

#include "codegen/highway/kernels/plans.h"
#include "codegen/ir/graph.h"

namespace npu::highway {

struct Band {
  int64_t rows = 1;  // Of results.
  bool is_depthwise = false;
  int64_t element_size = 1;  // In bytes, as are the next five.
  int64_t line_pitch = 0;
  int64_t row_stride = 0;     // From one result to the one below,
  int64_t column_stride = 0;  // and to the one on its right.
  int64_t row_dilation = 0;   // From one line of a window to the next.
  int64_t column_dilation = 0;

  // Both are empty if the input is read where it is.
  std::vector<int64_t> line_rows;
  std::vector<Stretch> stretches;

  // The taps that share a line.
  int64_t quad_taps() const { return is_depthwise ? 4 / element_size : 1; }

  // From the start of a window to one of its elements.
  int64_t offset(int64_t tap_row, int64_t tap_column, int64_t channel) const {
    return tap_row / quad_taps() * row_dilation + tap_column * column_dilation +
           (channel * quad_taps() + tap_row % quad_taps()) * element_size;
  }
};

bool is_depthwise(const ir::Contraction& core);  // Each filter reads a channel of its own.

Band plan_band(const ir::Contraction& core, const Shape& results, int64_t element_size);

}  // namespace npu::highway
