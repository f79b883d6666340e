// Writes the steps of kernels/depthwise-inl.h, for the common shapes of depthwise convolution.
#pragma once

#include "codegen/highway/layer.h"

namespace npu::highway {

// Whether one of those kernels can compute the problem, and is quicker than the general one.
bool suits_depthwise_kernels(const ir::Graph& graph, const Problem& problem);

void write_depthwise(Builder& builder, const ir::Operator& op, const Problem& problem);

}  // namespace npu::highway
