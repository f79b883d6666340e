#include "codegen/cuda/window.h"

namespace npu::cuda {
namespace {

// An axis on which each output reads just the input at its own position.
bool is_pointwise(const Axis& axis) {
  return axis.taps == 1 && axis.stride == 1 && axis.pad_before == 0 && axis.input == axis.output;
}

}  // namespace

Axis make_axis(const ir::WindowAxis& axis, int64_t input, int64_t output) {
  const int64_t end = (output - 1) * axis.stride + axis.reach() - axis.pad_before;
  return {static_cast<U32>(input),           static_cast<U32>(output),        static_cast<U32>(axis.taps),
          static_cast<U32>(axis.stride),     static_cast<U32>(axis.dilation), static_cast<U32>(axis.pad_before),
          axis.pad_before > 0 || end > input};
}

bool is_pointwise(const Window& window) { return is_pointwise(window.rows) && is_pointwise(window.columns); }

Window make_window(const ir::Graph& graph, const ir::View& input, const Shape& results, const ir::WindowAxis& rows,
                   const ir::WindowAxis& columns) {
  const Window window{static_cast<U32>(input.shape[0]), make_axis(rows, input.shape[1], results[1]),
                      make_axis(columns, input.shape[2], results[2]), static_cast<U32>(input.shape[3]),
                      graph[input.tensor].constant != nullptr};
  // Pixels that need no position are counted as images, which spares the kernel its divisions.
  if (!is_pointwise(window)) return window;
  return {window.pixels(), {}, {}, window.channels, window.constant};
}

}  // namespace npu::cuda
