// Compiles a program's kernels for the GPU at hand, on all of the host's cores.
#pragma once

#include <span>

#include "codegen/cuda/generate.h"
#include "runtime/host/cuda/gpu.h"

namespace npu::runtime {

// Fails with the reason if there is no GPU that the kernels can be compiled for and run on.
GpuFacts find_usable_gpu();

struct Module {
  std::span<const cuda::Kernel> kernels;
  Bytes cubin;
};

// The modules hold all the kernels, in order.
std::vector<Module> compile_kernels(std::span<const cuda::Kernel> kernels, int architecture);

}  // namespace npu::runtime
