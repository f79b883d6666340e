// Finds the layers that an unrolled loop repeats, so that they can share their code.
//
// The steps of such a loop often differ in their scales, which instructions hold as operands. Then each step gets a
// table of the numbers that differ, and all of them the same expression:
//
//   rescale(sum, 1400799855, -9)         shift_right_rounding(multiply_high(sum, numbers[0]), numbers[1])
#pragma once

#include <set>

#include "codegen/ir/graph.h"

namespace npu::backend {

// Returns their outputs.
std::set<ir::TensorId> unify_repeats(ir::Graph& graph);

}  // namespace npu::backend
