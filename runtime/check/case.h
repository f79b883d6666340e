// A model, and inputs to check it on.
#pragma once

#include <string>

#include "codegen/ir/graph.h"
#include "support/data/batch.h"

namespace npu::runtime {

struct Case {
  std::string name;
  ir::Graph graph;  // Verified, and not optimised.
  Batch inputs;
};

// Writes model.nir, input0.npy and so on into the folder, and returns their paths. None may be among `spared`.
std::vector<std::string> save_case(const Case& test, const std::string& folder, std::span<const std::string> spared);

}  // namespace npu::runtime
