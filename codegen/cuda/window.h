// The IR's windows, as the kernels take them.
#pragma once

#include "codegen/cuda/kernels/shapes.h"
#include "codegen/ir/graph.h"

namespace npu::cuda {

// `input` and `results` are [images, height, width, channels].
Window make_window(const ir::Graph& graph, const ir::View& input, const Shape& results, const ir::WindowAxis& rows,
                   const ir::WindowAxis& columns);

Axis make_axis(const ir::WindowAxis& axis, int64_t input, int64_t output);

// Whether each output pixel reads just the input's pixel of the same number.
bool is_pointwise(const Window& window);

}  // namespace npu::cuda
