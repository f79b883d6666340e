// Trades the last bits of a float model's results for half the weights, and a faster matrix engine.
#pragma once

#include "codegen/ir/graph.h"

namespace npu {

// Rounds both operands of each f32 contraction and product to bf16. Their sums, and all else, stay f32.
void multiply_in_bf16(ir::Graph& graph);

}  // namespace npu
