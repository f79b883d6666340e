// Seeded sweeps of small graphs with inputs, which every back end runs against the reference.
//
//   for (const std::string& name : sweep_names()) {
//     const Case all = merge(sweep(name));
//     const ir::Graph graph = optimize(all.graph);
//     Batch outputs = make_outputs(graph.ports(graph.outputs), all.inputs);
//     make_runner(graph)->run(all.inputs, outputs);
//     CHECK(difference_from_reference(all, outputs) == "");
//   }
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/fuzz/graph_maker.h"

namespace npu::testing {

using fuzz::Case;
using fuzz::merge;

std::vector<std::string> sweep_names();

// Another seed gives other cases of the same kind.
std::vector<Case> sweep(std::string_view name, uint64_t seed = 1);

// Empty if `outputs` are the reference's. Otherwise the first difference, with the tensor's name and so the case's.
std::string difference_from_reference(const Case& test, const Batch& outputs);

}  // namespace npu::testing
