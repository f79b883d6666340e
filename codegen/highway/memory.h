// Where tensors are stored.
#pragma once

#include <vector>

#include "codegen/highway/generate.h"
#include "codegen/highway/grouping.h"
#include "codegen/highway/picks.h"
#include "codegen/plan/copies.h"

namespace npu::highway {

struct MemoryPlan {
  std::vector<Encoding> encodings;
  std::vector<plan::Storage> storage;
  SkippedGathers skipped_gathers;
  std::vector<Address> addresses;  // For each tensor but a constant.
  int64_t arena_bytes = 0;
  Bytes initial_state;
};

// Tensors that are never alive together share the arena. A state's old value has a space of its own, and so has a
// tensor that rolls. An input or an output stays in the caller's buffer where the kernels' rules allow.
MemoryPlan plan_memory(const ir::Graph& graph, std::span<const Shares> groups, const Options& options);

}  // namespace npu::highway
