// An arg-max comes as three operators: the extreme, the index of each element that equals it, and the least or greatest
// of those. That is four passes over the input. For narrow integers two will do, with the index as a key's low bits:
//
//   key = x * 128 - index       The greatest key has the greatest x, and among those the least index.
#pragma once

#include "codegen/ir/graph.h"

namespace npu::backend {

// The keys are new tensors. Those that they make needless keep their ids, but no operator makes them.
void search_by_keys(ir::Graph& graph);

}  // namespace npu::backend
