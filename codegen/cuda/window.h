// The IR's windows, as the kernels take them.
#pragma once

#include "codegen/cuda/kernels/shapes.h"
#include "codegen/ir/graph.h"

namespace npu::cuda {

// `input` and `results` are [images, height, width, channels].
Window make_window(const ir::Graph& graph, const ir::View& input, const Shape& results, const ir::WindowAxis& rows,
                   const ir::WindowAxis& columns);

}  // namespace npu::cuda
