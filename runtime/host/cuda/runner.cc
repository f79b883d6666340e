// Runs a batch on the GPU, in chunks. Where there is no GPU to run on, the model is still compiled, so that a machine
// without one can find every fault short of a wrong result.
//
// A chunk is uploaded, computed and downloaded. Three workers each take every third chunk through these stages, and
// each stage serves one worker at a time, so the bus works both ways while the GPU computes:
//
//   upload   | 0 | 1 | 2 | 3 |
//   compute      | 0 | 1 | 2 | 3 |
//   download         | 0 | 1 | 2 | 3 |
#include "runtime/host/runner.h"

#include <future>
#include <map>
#include <mutex>

#include <llvm/ADT/STLExtras.h>

#include "runtime/host/cuda/compile.h"
#include "runtime/host/cuda/loaded.h"
#include "runtime/host/cuda/transfer.h"

namespace npu::runtime {
namespace {

constexpr int kArchitectureWithoutGpu = cuda::kHopper;
constexpr int64_t kWorkers = 3;
constexpr int64_t kChunkTransferBytes = int64_t{128} << 20;  // Enough samples to hide the cost of the launches.

class CompiledOnly final : public Runner {
 public:
  explicit CompiledOnly(std::string obstacle) : obstacle_(std::move(obstacle)) {}

  std::string device() const override { return format("sm_{}", kArchitectureWithoutGpu); }
  std::optional<std::string> obstacle() const override { return obstacle_; }
  void run(const Batch& /*inputs*/, Batch& /*outputs*/) override { fail("cannot run CUDA code: {}", obstacle_); }
  void watch(const Batch& inputs, Batch& outputs, const Watcher& /*watcher*/) override { run(inputs, outputs); }

 private:
  std::string obstacle_;
};

struct Chunk {
  int64_t first = 0;
  int64_t samples = 0;
};

struct Workspace {
  Handle memory{nullptr, nullptr};
  int64_t bytes = 0;
  std::map<int64_t, Handle> graphs;  // By the number of samples. They hold addresses in `memory`.

  void reserve(int64_t needed) {
    if (needed <= bytes) return;
    *this = {};
    *this = {allocate_on_gpu(needed), needed};
  }

  uint8_t* at(const cuda::Buffer& buffer, int64_t samples) const { return address(memory, buffer.offset * samples); }
};

int64_t largest_chunk(const cuda::Schedule& schedule) {
  return std::min<int64_t>(schedule.samples_that_fit(free_gpu_bytes() / kWorkers),
                           ceil_div(kChunkTransferBytes, schedule.port_bytes() + 1));
}

class CudaRunner final : public Runner {
 public:
  CudaRunner(GpuFacts gpu, cuda::Program program)
      : gpu_(std::move(gpu)),
        program_(std::move(program)),
        loaded_(program_, gpu_),
        largest_chunk_(largest_chunk(program_.schedule)) {}

  std::string device() const override { return gpu_.name; }
  std::string device_in_full() const override { return to_string(gpu_); }
  std::optional<double> device_seconds() const override { return device_seconds_; }

  void run(const Batch& inputs, Batch& outputs) override {
    device_seconds_ = 0;
    if (inputs.samples == 0) return;
    const int64_t size = chunk_size(inputs);
    const int64_t workers = program_.schedule.states.empty() ? std::min(ceil_div(inputs.samples, size), kWorkers) : 1;
    const auto work = [&](int64_t worker) {
      Workspace& workspace = workspaces_[worker];
      prepare(workspace, program_.schedule, size);
      for (int64_t first = worker * size; first < inputs.samples; first += workers * size) {
        const Chunk chunk = {first, std::min(size, inputs.samples - first)};
        upload(workspace, inputs, chunk);
        compute(workspace, chunk.samples);
        download(workspace, outputs, chunk);
      }
    };
    std::vector<std::future<void>> others;
    for (int64_t worker = 1; worker < workers; ++worker) others.push_back(std::async(std::launch::async, work, worker));
    work(0);
    for (std::future<void>& other : others) other.get();
  }

  void watch(const Batch& inputs, Batch& outputs, const Watcher& watcher) override {
    enter_gpu();
    const int64_t size = std::min({largest_chunk_, largest_chunk(program_.watched), inputs.samples});
    Workspace workspace;
    prepare(workspace, program_.watched, std::max<int64_t>(size, 1));
    for (int64_t first = 0; first < inputs.samples; first += size) {
      const Chunk chunk = {first, std::min(size, inputs.samples - first)};
      upload(workspace, inputs, chunk);
      compute_watched(workspace, chunk, watcher);
      download(workspace, outputs, chunk);
    }
  }

  std::vector<KernelProfile> profile(const Batch& inputs) override {
    if (inputs.samples == 0) return {};
    const int64_t samples = chunk_size(inputs);
    Workspace& workspace = workspaces_.front();
    prepare(workspace, program_.schedule, samples);
    upload(workspace, inputs, {0, samples});
    std::vector<KernelProfile> kernels;
    for (const auto& [launch, note] : llvm::zip(program_.schedule.launches, program_.notes)) {
      KernelProfile& kernel = kernels.emplace_back(loaded_.profile(stream_, launch, workspace.memory, samples));
      kernel.name = note.name;
      kernel.bytes_per_second = static_cast<double>(note.moved_bytes * samples) / kernel.seconds;
    }
    return kernels;
  }

 private:
  // The chunks are as even as can be.
  int64_t chunk_size(const Batch& inputs) const {
    return ceil_div(inputs.samples, ceil_div(inputs.samples, largest_chunk_));
  }

  void prepare(Workspace& workspace, const cuda::Schedule& schedule, int64_t samples) {
    enter_gpu();
    workspace.reserve(schedule.workspace_bytes * samples);
    loaded_.reset(stream_, schedule, workspace.memory);
  }

  void upload(const Workspace& workspace, const Batch& inputs, Chunk chunk) {
    const std::scoped_lock turn(uploading_);
    for (size_t port = 0; port < program_.schedule.inputs.size(); ++port) {
      const cuda::Buffer& buffer = program_.schedule.inputs[port];
      uploads_.upload(workspace.at(buffer, chunk.samples),
                      ByteSpan(inputs.sample(port, chunk.first).data(), buffer.bytes * chunk.samples));
    }
  }

  void download(const Workspace& workspace, Batch& outputs, Chunk chunk) {
    const std::scoped_lock turn(downloading_);
    for (size_t port = 0; port < program_.schedule.outputs.size(); ++port) {
      const cuda::Buffer& buffer = program_.schedule.outputs[port];
      downloads_.download(std::span(outputs.sample(port, chunk.first).data(), buffer.bytes * chunk.samples),
                          workspace.at(buffer, chunk.samples));
    }
  }

  void compute(Workspace& workspace, int64_t samples) {
    const std::scoped_lock turn(computing_);
    if (!workspace.graphs.contains(samples)) {
      workspace.graphs.emplace(samples, stream_.record([&] {
        for (const cuda::Launch& launch : program_.schedule.launches)
          loaded_.start(stream_, launch, workspace.memory, samples);
      }));
    }
    device_seconds_ += stream_.replay(workspace.graphs.at(samples));
  }

  void compute_watched(const Workspace& workspace, Chunk chunk, const Watcher& watcher) {
    auto sight = program_.sights.begin();
    for (size_t index = 0; index < program_.watched.launches.size(); ++index) {
      loaded_.start(stream_, program_.watched.launches[index], workspace.memory, chunk.samples);
      stream_.wait();
      for (; sight != program_.sights.end() && sight->launch == index; ++sight) {
        const int64_t bytes = sight->buffer.bytes;
        Bytes all(bytes * chunk.samples);
        downloads_.download(all, workspace.at(sight->buffer, chunk.samples));
        for (int64_t i = 0; i < chunk.samples; ++i) {
          watcher({sight->tensor, chunk.first + i, ByteSpan(all).subspan(i * bytes, bytes)});
        }
      }
    }
  }

  GpuFacts gpu_;
  cuda::Program program_;
  LoadedProgram loaded_;
  int64_t largest_chunk_;
  std::array<Workspace, kWorkers> workspaces_;

  std::mutex uploading_;
  Transfer uploads_;
  std::mutex computing_;
  Stream stream_;
  double device_seconds_ = 0;
  std::mutex downloading_;
  Transfer downloads_;
};

}  // namespace

std::unique_ptr<Runner> make_cuda_runner(const ir::Graph& graph, const RunOptions& options) {
  const auto generate = options.passes.fuses ? cuda::generate : cuda::generate_launches;
  GpuFacts gpu;
  try {
    gpu = find_usable_gpu();
  } catch (const TargetMissing&) {
    throw;
  } catch (const Error& error) {
    compile_kernels(generate(graph, kArchitectureWithoutGpu).kernels, kArchitectureWithoutGpu);
    return std::make_unique<CompiledOnly>(error.diagnostics().front().message);
  }
  enter_gpu();
  return std::make_unique<CudaRunner>(gpu, generate(graph, gpu.architecture));
}

}  // namespace npu::runtime
