// Puts an operator in the one form that its meaning gives, whatever order its nodes were made in.
#pragma once

#include "codegen/ir/graph.h"

namespace npu::ir {

// Makes `result` the last node. What it does not depend on goes: nodes, side inputs, and the core. The rest are
// numbered as a walk from left to right finishes them, and equal side inputs become one.
void keep_only_what_leads_to(NodeId result, Operator& op);

}  // namespace npu::ir
