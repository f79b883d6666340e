// Runs a batch on the GPU, in chunks of as many samples as fit. Where there is no GPU to run on, the model is still
// compiled, so that a machine without one can find every fault short of a wrong result.
#include "runtime/host/runner.h"

#include <algorithm>
#include <map>

#include "codegen/cuda/generate.h"
#include "runtime/host/cuda/gpu.h"
#include "runtime/host/cuda/nvrtc.h"

namespace npu::runtime {
namespace {

constexpr int kOldestArchitecture = 80;  // The first with the int8 `mma.sync` that the kernels use.
constexpr int kArchitectureWithoutGpu = 90;

GpuFacts find_usable_gpu(int nvrtc_version) {
  GpuFacts gpu = find_gpu();
  if (gpu.architecture < kOldestArchitecture) {
    fail("{} is sm_{}, and sm_{} or later is needed", gpu.name, gpu.architecture, kOldestArchitecture);
  }
  if (!nvrtc_supports(gpu.architecture)) fail("{} is sm_{}, which needs a newer NVRTC", gpu.name, gpu.architecture);
  if (gpu.driver_major_version < nvrtc_version) {
    fail("the driver is for CUDA {}, and cannot run code from NVRTC {}", gpu.driver_major_version, nvrtc_version);
  }
  return gpu;
}

class CompiledOnly final : public Runner {
 public:
  explicit CompiledOnly(std::string obstacle) : obstacle_(std::move(obstacle)) {}

  std::string device() const override { return format("sm_{}", kArchitectureWithoutGpu); }
  std::optional<std::string> obstacle() const override { return obstacle_; }
  void run(const Batch& /*inputs*/, Batch& /*outputs*/) override { fail("cannot run CUDA code: {}", obstacle_); }

 private:
  std::string obstacle_;
};

uint8_t* address(const Handle& memory, int64_t offset) { return static_cast<uint8_t*>(memory.get()) + offset; }

class CudaRunner final : public Runner {
 public:
  CudaRunner(std::string name, cuda::Program program, ByteSpan cubin)
      : name_(std::move(name)),
        program_(std::move(program)),
        module_(gpu_.load_module(cubin)),
        constants_(gpu_.allocate(std::ssize(program_.constants))) {
    gpu_.upload(constants_.get(), program_.constants);
    chunk_samples_ = cuda::samples_that_fit(gpu_.free_bytes(), program_.workspace_bytes, program_.max_samples);
  }

  std::string device() const override { return name_; }
  std::optional<double> device_seconds() const override { return device_seconds_; }

  void run(const Batch& inputs, Batch& outputs) override {
    run_chunks(inputs, outputs,
               [&](int64_t /*first*/, int64_t samples) { device_seconds_ += gpu_.replay(graph_for(samples)); });
  }

  void watch(const Batch& inputs, Batch& outputs, const Watcher& watcher) override {
    run_chunks(inputs, outputs, [&](int64_t first, int64_t samples) {
      for (const cuda::Launch& launch : program_.launches) {
        start(launch, samples);
        const auto [offset, bytes] = launch.result;
        Bytes all(bytes * samples);
        gpu_.download(all, address(workspace_, offset * samples));
        for (int64_t i = 0; i < samples; ++i)
          watcher({launch.output, first + i, ByteSpan(all).subspan(i * bytes, bytes)});
      }
    });
  }

 private:
  void run_chunks(const Batch& inputs, Batch& outputs, const std::function<void(int64_t, int64_t)>& compute) {
    gpu_.make_current();
    reserve(std::min(inputs.samples, chunk_samples_));
    device_seconds_ = 0;
    for (int64_t first = 0; first < inputs.samples; first += chunk_samples_) {
      const int64_t samples = std::min(chunk_samples_, inputs.samples - first);
      for (size_t port = 0; port < program_.inputs.size(); ++port) {
        const auto [offset, bytes] = program_.inputs[port];
        gpu_.upload(address(workspace_, offset * samples),
                    ByteSpan(inputs.sample(port, first).data(), bytes * samples));
      }
      compute(first, samples);
      for (size_t port = 0; port < program_.outputs.size(); ++port) {
        const auto [offset, bytes] = program_.outputs[port];
        gpu_.download(std::span(outputs.sample(port, first).data(), bytes * samples),
                      address(workspace_, offset * samples));
      }
    }
  }

  void reserve(int64_t samples) {
    if (samples <= workspace_samples_) return;
    graphs_.clear();  // They hold addresses in the old workspace.
    workspace_.reset();
    workspace_samples_ = 0;
    workspace_ = gpu_.allocate(program_.workspace_bytes * samples);
    workspace_samples_ = samples;
  }

  const Handle& graph_for(int64_t samples) {
    if (!graphs_.contains(samples)) {
      graphs_.emplace(samples, gpu_.record([&] {
        for (const cuda::Launch& launch : program_.launches) start(launch, samples);
      }));
    }
    return graphs_.at(samples);
  }

  void start(const cuda::Launch& launch, uint32_t samples) {
    std::vector<uint8_t*> pointers;
    pointers.reserve(launch.arguments.size());
    for (const auto [constant, offset] : launch.arguments) {
      pointers.push_back(constant ? address(constants_, offset) : address(workspace_, offset * samples));
    }
    std::vector<void*> parameters = {&samples};
    for (uint8_t*& pointer : pointers) parameters.push_back(static_cast<void*>(&pointer));
    gpu_.launch(module_, launch.kernel, launch.grid.blocks(samples), cuda::kBlockThreads, parameters.data());
  }

  std::string name_;
  cuda::Program program_;
  Gpu gpu_;
  Handle module_;
  Handle constants_;
  Handle workspace_{nullptr, nullptr};
  int64_t workspace_samples_ = 0;
  int64_t chunk_samples_ = 0;
  std::map<int64_t, Handle> graphs_;  // By the number of samples.
  double device_seconds_ = 0;
};

}  // namespace

std::unique_ptr<Runner> make_cuda_runner(const ir::Graph& graph, const RunOptions& /*options*/) {
  const int nvrtc_version = nvrtc_major_version();
  cuda::Program program = cuda::generate(graph);
  const std::string source = cuda::kernel_library() + program.kernels;

  GpuFacts gpu;
  try {
    gpu = find_usable_gpu(nvrtc_version);
  } catch (const Error& error) {
    compile_cubin(source, kArchitectureWithoutGpu);
    return std::make_unique<CompiledOnly>(error.diagnostics().front().message);
  }
  return std::make_unique<CudaRunner>(gpu.name, std::move(program), compile_cubin(source, gpu.architecture));
}

}  // namespace npu::runtime
