// What a user can say about the passes.
#pragma once

#include <string_view>

#include "codegen/ir/graph.h"

namespace npu {

struct PassOptions {
  bool fuses = true;
  void (*after_each)(std::string_view pass, const ir::Graph& graph) = nullptr;
  size_t most_passes = SIZE_MAX;  // Stopping early shows which pass is at fault.
};

}  // namespace npu
