// Lets an operator write its results over an input that nothing needs afterwards, as a residual add can.
#pragma once

#include <vector>

#include "codegen/plan/copies.h"

namespace npu::plan {

// Whether each element of `tensor` is read only to make the same element of the output, which is then written after it.
bool reads_in_step(const ir::Operator& op, ir::TensorId tensor);

// Extends what `share_storage` gave. `runs_alone` says, for each operator, that no other is under way while it runs.
void share_in_place(const ir::Graph& graph, const std::vector<bool>& runs_alone, std::vector<Storage>& storage);

}  // namespace npu::plan
