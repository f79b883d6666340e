// Rewrites what an operator's expression may say, but the vector engine cannot do as it stands.
#pragma once

#include "codegen/ir/graph.h"
#include "codegen/npu/selection.h"

namespace npu::backend {

// Afterwards each rescale suits an output stage, no clamp is of i64, each select's condition is a comparison, and where
// the order is free, a constant or a value for each channel is the second argument.
void legalize_expression(const Limits& limits, const ir::Graph& graph, ir::Operator& op);

// An operator keeps tables of `capacity_bytes` in all. Further ones stay in global memory, and a gather reads them.
void gather_large_tables(ir::Graph& graph, int64_t capacity_bytes);

}  // namespace npu::backend
