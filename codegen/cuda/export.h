// A model as CUDA source for the user's own program. It builds with nvcc alone, and is called from C.
#pragma once

#include <string>
#include <string_view>

#include "codegen/cuda/generate.h"

namespace npu::cuda {

struct Exported {
  std::string source;  // It repeats the header's declarations, so it needs no other file.
  std::string header;
};

// The C names start with `name`, in which whatever an identifier cannot hold becomes an underscore.
Exported export_model(const ir::Graph& graph, std::string_view name, const Workload& workload);

}  // namespace npu::cuda
