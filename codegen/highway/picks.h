// A resize gathers the pixels on either side of each result, and then blends them. Written out, those two tensors take
// twice the memory of the result, and most of the time. So a map reads whole gathered rows where they were picked from,
// and the gather is skipped.
#pragma once

#include <map>
#include <span>

#include "codegen/highway/grouping.h"

namespace npu::highway {

struct SkippedGather {
  ir::Gather core;
  int64_t reader = 0;  // The map's place among the operators.
};

// By the tensor that is never made.
using SkippedGathers = std::map<ir::TensorId, SkippedGather>;

SkippedGathers find_skipped_gathers(const ir::Graph& graph, std::span<const Shares> groups);

}  // namespace npu::highway
