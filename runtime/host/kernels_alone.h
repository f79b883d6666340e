// Runs a model's hand-written kernels under the sanitizer, each as a program of its own.
//
// Inside the model, memory is full of what earlier layers left, and the sanitizer takes that as written. It would thus
// miss a kernel that reads what it never loaded, and blame the next operator for an output that was never stored.
#pragma once

#include "runtime/host/runner.h"

namespace npu::runtime {

// Each kernel gets the tensors that the reference computes for it from `inputs`. The graph must compile for the NPU.
// A fault is an `emu::RunError`, whose layer is the kernel's operator. With the sanitizer off, nothing is run.
void run_kernels_alone(const ir::Graph& graph, const Batch& inputs, const RunOptions& options);

}  // namespace npu::runtime
