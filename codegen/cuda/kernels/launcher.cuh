// The host half of an exported model: moves the samples in and out, and launches the kernels on as many as fit.
#pragma once

#include <cuda_runtime.h>

#include "codegen/cuda/kernels/launch.h"

namespace npu::cuda {
namespace {

// Keeps the first failure, so that calls can follow one another unchecked.
struct Status {
  cudaError_t first = cudaSuccess;

  bool ok() const { return first == cudaSuccess; }
  void operator<<(cudaError_t result) { first = ok() ? result : first; }
};

class Launcher {
 public:
  Launcher(Schedule schedule, std::vector<const void*> kernels)
      : schedule_(std::move(schedule)), kernels_(std::move(kernels)) {}
  Launcher(const Launcher&) = delete;
  ~Launcher() { cudaFree(workspace_); }

  cudaError_t open(const void* constants_symbol) {
    Status status;
    int device = 0;
    int count = 0;
    int shared_bytes = 0;
    size_t free_bytes = 0;
    size_t total_bytes = 0;
    status << cudaGetDevice(&device);
    status << cudaDeviceGetAttribute(&count, cudaDevAttrMultiProcessorCount, device);
    status << cudaDeviceGetAttribute(&shared_bytes, cudaDevAttrMaxSharedMemoryPerBlockOptin, device);
    status << cudaMemGetInfo(&free_bytes, &total_bytes);
    status << cudaGetSymbolAddress(reinterpret_cast<void**>(&constants_), constants_symbol);
    for (const void* kernel : kernels_) {
      status << cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, shared_bytes);
    }
    processors_ = {static_cast<U32>(count), static_cast<U32>(shared_bytes)};
    chunk_samples_ = schedule_.samples_that_fit(free_bytes);
    status << reserve(1);
    return status.ok() ? reset() : status.first;
  }

  cudaError_t reset() {
    Status status;
    for (const auto& [buffer, initial] : schedule_.states) {
      status << cudaMemcpy(workspace_ + buffer.offset, constants_ + initial, buffer.bytes, cudaMemcpyDefault);
    }
    return status.first;
  }

  cudaError_t run(const void* const* inputs, void* const* outputs, size_t samples) {
    Status status;
    status << reserve(std::min(samples, chunk_samples_));
    for (size_t first = 0; first < samples && status.ok(); first += chunk_samples_) {
      status << run_chunk(inputs, outputs, first, std::min(chunk_samples_, samples - first));
    }
    status << cudaStreamSynchronize(nullptr);
    return status.first;
  }

 private:
  // A model with state takes one sample at a time, so its workspace never moves.
  cudaError_t reserve(size_t samples) {
    if (samples <= workspace_samples_) return cudaSuccess;
    Status status;
    status << cudaFree(workspace_);
    workspace_ = nullptr;
    status << cudaMalloc(&workspace_, samples * schedule_.workspace_bytes);
    workspace_samples_ = status.ok() ? samples : 0;
    return status.first;
  }

  cudaError_t run_chunk(const void* const* inputs, void* const* outputs, size_t first, size_t count) {
    Status status;
    for (size_t i = 0; i < schedule_.inputs.size(); ++i) {
      const auto [offset, bytes] = schedule_.inputs[i];
      const char* from = static_cast<const char*>(inputs[i]) + first * bytes;
      status << cudaMemcpy(workspace_ + offset * count, from, count * bytes, cudaMemcpyDefault);
    }
    for (const Launch& launch : schedule_.launches) {
      Call call(launch, count, constants_, workspace_, processors_);
      status << cudaLaunchKernel(kernels_[launch.kernel], call.blocks, call.threads, call.parameters().data(),
                                 call.shared_bytes, nullptr);
    }
    for (size_t i = 0; i < schedule_.outputs.size(); ++i) {
      const auto [offset, bytes] = schedule_.outputs[i];
      char* to = static_cast<char*>(outputs[i]) + first * bytes;
      status << cudaMemcpy(to, workspace_ + offset * count, count * bytes, cudaMemcpyDefault);
    }
    return status.first;
  }

  Schedule schedule_;
  std::vector<const void*> kernels_;
  Processors processors_;
  char* constants_ = nullptr;
  char* workspace_ = nullptr;
  size_t workspace_samples_ = 0;
  size_t chunk_samples_ = 0;
};

}  // namespace
}  // namespace npu::cuda
