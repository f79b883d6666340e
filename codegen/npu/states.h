// A state has one place in global memory, which holds its old value until the new one is written over it. That is right
// only if nothing reads the old value afterwards.
#pragma once

#include "codegen/ir/graph.h"

namespace npu::backend {

// Makes it right for every state. A new value that comes too soon becomes an activation, and a move stores it after the
// old one's last reader. So does one of at most `small_bytes` that operators read: they then find it on the chip.
void order_state_updates(ir::Graph& graph, int64_t small_bytes);

// Likewise makes an activation of each output of at most `small_bytes` that operators read, with a move that stores it.
void keep_outputs_on_chip(ir::Graph& graph, int64_t small_bytes);

}  // namespace npu::backend
