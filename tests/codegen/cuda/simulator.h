// Runs generated CUDA source on the host, built against simulated_machine.h.
#pragma once

#include "codegen/cuda/generate.h"
#include "runtime/host/runner.h"

namespace npu::testing {

// With a `watcher`, it follows the watched schedule.
void simulate_cuda(const cuda::Program& program, const Batch& inputs, Batch& outputs,
                   const runtime::Watcher& watcher = nullptr);

}  // namespace npu::testing
