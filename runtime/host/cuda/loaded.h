// A program whose kernels and constants are on the GPU.
#pragma once

#include "codegen/cuda/generate.h"
#include "runtime/host/cuda/gpu.h"
#include "runtime/host/runner.h"

namespace npu::runtime {

class LoadedProgram {
 public:
  LoadedProgram(cuda::Program program, const GpuFacts& gpu);

  const cuda::Program& program() const { return program_; }

  void reset(Stream& stream, const Handle& workspace) const;
  void start(Stream& stream, const cuda::Launch& launch, const Handle& workspace, int64_t samples) const;

  // Runs the launch, and fills in all but the name and the bandwidth.
  KernelProfile profile(Stream& stream, const cuda::Launch& launch, const Handle& workspace, int64_t samples) const;

 private:
  cuda::Call call(const cuda::Launch& launch, const Handle& workspace, int64_t samples) const;

  cuda::Program program_;
  GpuFacts gpu_;
  Handle constants_;
  std::vector<Handle> modules_;
  std::vector<void*> kernels_;
};

}  // namespace npu::runtime
