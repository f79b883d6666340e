// Writes the steps of kernels/winograd-inl.h, for dense 3 x 3 convolutions of bytes.
#pragma once

#include "codegen/highway/layer.h"

namespace npu::highway {

// Whether that kernel is exact for these weights, and quicker than the general one.
bool suits_winograd(const ir::Graph& graph, const ir::Contraction& core, const Shape& results);

void write_winograd(Builder& builder, const ir::Operator& op, const Problem& problem);

}  // namespace npu::highway
