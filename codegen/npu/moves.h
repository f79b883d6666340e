// Compiles the operators that only copy: moves and gathers. They work on bytes, whatever the element type.
//
// Each copy goes from its source to its destination directly, or tile by tile through one or two slots:
//
//   source ---> [ slot in the source's order ] ---> [ slot in the destination's order ] ---> destination
//
// Global memory is reached only from the chip, so a copy within it needs a slot. A second one pays where the vector
// engine can spare the bus many short runs, as when one element is repeated. A transpose on the chip can also go
// through the array. The ISA's costs choose the route.
#pragma once

#include <string>

#include "codegen/npu/emit.h"

namespace npu::backend {

struct MoveCode {
  LayerCode code;  // Its slots count from the start of its staging. The body is empty if the result is a view.
  int64_t staging_bytes = 0;
};

// `prefix` starts the names of its slots, which take at most `budget_bytes` together.
MoveCode emit_move(const isa::Cpu& cpu, const Limits& limits, const ir::Graph& graph, const Homes& homes,
                   const ir::Operator& op, const std::string& prefix, int64_t budget_bytes);

}  // namespace npu::backend
