// Puts calls of hand-written kernels in place of the operators that specify them.
#pragma once

#include <map>
#include <vector>

#include "codegen/ir/graph.h"

namespace npu::backend {

struct Call {
  ir::KernelCall kernel;
  std::vector<ir::TensorId> inputs;
  std::vector<ir::TensorId> outputs;
};

// Leaves a placeholder to make each output of a call. They follow each other, and each reads all the call's inputs and
// earlier outputs, so that whatever plans by operators keeps those apart. Returns the calls by each of their outputs.
std::map<ir::TensorId, Call> replace_specifications(ir::Graph& graph);

}  // namespace npu::backend
