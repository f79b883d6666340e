// Says which of a model's operators became one, and why each tensor that is left between them is stored.
#pragma once

#include <map>
#include <string>

#include "codegen/cuda/generate.h"
#include "codegen/npu/options.h"
#include "codegen/passes/options.h"
#include "isa/lib/cpu.h"

namespace npu::report {

// What a target goes on to make of each operator, by the operator's output.
using Remarks = std::map<ir::TensorId, std::string>;

Remarks remarks_for_npu(const ir::Graph& graph, const isa::Cpu& cpu, const backend::Options& options);
Remarks remarks_for_highway(const ir::Graph& graph);
Remarks remarks_for_cuda(const ir::Graph& graph, const cuda::Workload& workload);

// `graph` is what the passes made, under these options.
std::string describe_fusion(const ir::Graph& graph, const PassOptions& options, const Remarks& remarks);

}  // namespace npu::report
