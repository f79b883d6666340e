// Runs a model on the GPU. Where there is none, the model is still compiled, so that a machine without one can find
// every fault short of a wrong result.
#include "runtime/host/runner.h"

#include <bit>

#include "runtime/host/cuda/compile.h"
#include "runtime/host/cuda/pipeline.h"

namespace npu::runtime {
namespace {

using Generator = cuda::Program (*)(const ir::Graph&, const cuda::Workload&);

class CompiledOnly final : public Runner {
 public:
  explicit CompiledOnly(std::string obstacle) : obstacle_(std::move(obstacle)) {}

  std::string device() const override { return format("sm_{}", cuda::Workload().architecture); }
  std::optional<std::string> obstacle() const override { return obstacle_; }
  void run(const Batch& /*inputs*/, Batch& /*outputs*/) override { fail("cannot run CUDA code: {}", obstacle_); }
  void watch(const Batch& inputs, Batch& outputs, const Watcher& /*watcher*/) override { run(inputs, outputs); }

 private:
  std::string obstacle_;
};

class CudaRunner final : public Runner {
 public:
  CudaRunner(GpuFacts gpu, ir::Graph graph, Generator generate)
      : gpu_(std::move(gpu)), graph_(std::move(graph)), generate_(generate) {}

  std::string device() const override { return gpu_.name; }
  std::string device_in_full() const override { return to_string(gpu_); }
  std::optional<double> device_seconds() const override { return device_seconds_; }

  std::shared_ptr<void> prepare_for(const Batch& inputs, const Batch& outputs) override {
    pipeline_for(inputs);
    auto pins = std::make_shared<std::vector<Handle>>();
    for (const Batch* batch : {&inputs, &outputs}) {
      for (const Array& array : batch->arrays) pins->push_back(pin(array.data));
    }
    return pins;
  }

  void run(const Batch& inputs, Batch& outputs) override {
    device_seconds_ = pipeline_for(inputs).run(inputs, outputs);
  }

  void watch(const Batch& inputs, Batch& outputs, const Watcher& watcher) override {
    pipeline_for(inputs).watch(inputs, outputs, watcher);
  }

  std::vector<KernelProfile> profile(const Batch& inputs) override {
    return inputs.samples == 0 ? std::vector<KernelProfile>() : pipeline_for(inputs).profile(inputs);
  }

 private:
  // The tiles are chosen for the first batch. Its size is rounded, so that batches much alike share cached kernels.
  Pipeline& pipeline_for(const Batch& inputs) {
    enter_gpu();
    if (pipeline_) return *pipeline_;
    const int64_t samples = std::bit_floor<uint64_t>(inputs.samples | 1);
    return pipeline_.emplace(loaded_.emplace(generate_(graph_, {gpu_.architecture, gpu_.processors, samples}), gpu_));
  }

  GpuFacts gpu_;
  ir::Graph graph_;
  Generator generate_;
  std::optional<LoadedProgram> loaded_;
  std::optional<Pipeline> pipeline_;
  double device_seconds_ = 0;
};

}  // namespace

std::unique_ptr<Runner> make_cuda_runner(const ir::Graph& graph, const RunOptions& options) {
  const Generator generate = options.passes.fuses ? cuda::generate : cuda::generate_launches;
  GpuFacts gpu;
  try {
    gpu = find_usable_gpu();
  } catch (const TargetMissing&) {
    throw;
  } catch (const Error& error) {
    const cuda::Workload workload;
    compile_kernels(generate(graph, workload).kernels, workload.architecture);
    return std::make_unique<CompiledOnly>(error.diagnostics().front().message);
  }
  return std::make_unique<CudaRunner>(gpu, graph, generate);
}

}  // namespace npu::runtime
