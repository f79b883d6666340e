// A softmax or an arg-max over the classes of an image keeps wide values for every element, which would spill. Its rows
// are independent, so it can run in stripes; but those cut only images, and only windows and maps.
#pragma once

#include "codegen/ir/graph.h"

namespace npu::backend {

// Restates each reduction of the last axis of more than `least_bytes` as a pool over an image with a row for each
// result, and gives the same rows to the map that feeds it and those that read its results. No tensor changes.
void give_reductions_rows(ir::Graph& graph, int64_t least_bytes);

}  // namespace npu::backend
