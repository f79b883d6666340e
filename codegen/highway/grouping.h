// Chooses the operators that run together in stripes, as codegen/plan/stripes.h describes. That has two uses here:
//   - Tensors that would not fit the second-level cache never exist whole.
//   - Each thread takes its share of the rows through the whole group, so they meet once and not after each operator.
#pragma once

#include <span>
#include <vector>

#include "codegen/plan/stripes.h"

namespace npu::highway {

// A group as each thread runs it. Every member's output rolls, but the last one's.
using Shares = std::vector<plan::Group>;

// In order. Each member is an operator that takes just one step.
std::vector<Shares> choose_groups(const ir::Graph& graph, int threads);

// The operators of the group that the one at `step` is in, or just that one if it runs alone.
Interval steps_together(std::span<const Shares> groups, int64_t step);

}  // namespace npu::highway
