#include "runtime/host/runner.h"

#include <algorithm>
#include <thread>

#include "codegen/highway/builder.h"
#include "codegen/highway/generate.h"
#include "codegen/highway/kernels/layout.h"
#include "runtime/host/highway/host_compiler.h"

namespace npu::runtime {
namespace {

class AlignedBytes {
 public:
  explicit AlignedBytes(int64_t count) : lines_(ceil_div(count, highway::kAlignment)) {}

  uint8_t* data() { return reinterpret_cast<uint8_t*>(lines_.data()); }

 private:
  struct alignas(highway::kAlignment) Line {
    uint8_t bytes[highway::kAlignment];
  };

  std::vector<Line> lines_;
};

class HighwayRunner : public Runner {
 public:
  HighwayRunner(const ir::Graph& graph, const highway::Program& program, int threads)
      : tensors_(graph.tensors),
        code_(compile_for_host(program.source)),
        run_(code_.function<highway::RunFunction>(highway::kRunSymbol)),
        constants_(std::ssize(program.constants)) {
    std::ranges::copy(program.constants, constants_.data());
    workers_.resize(threads, {AlignedBytes(program.arena_bytes), std::vector<const void*>(graph.inputs.size()),
                              std::vector<void*>(graph.outputs.size())});
  }

  std::string device() const override { return code_.function<highway::TargetFunction>(highway::kTargetSymbol)(); }

  void run(const Batch& inputs, Batch& outputs) override {
    const int64_t shares = std::clamp<int64_t>(inputs.samples, 1, std::ssize(workers_));
    const auto run_share = [&](int64_t share) {
      for (int64_t sample = inputs.samples * share / shares; sample < inputs.samples * (share + 1) / shares; ++sample) {
        run_sample(workers_[share], inputs, outputs, sample);
      }
    };
    std::vector<std::jthread> threads;
    threads.reserve(shares - 1);
    for (int64_t share = 1; share < shares; ++share) threads.emplace_back(run_share, share);
    run_share(0);
  }

  void watch(const Batch& inputs, Batch& outputs, const Watcher& watcher) override {
    for (int64_t sample = 0; sample < inputs.samples; ++sample) {
      auto show = [&](int tensor, const void* stored) {
        const TensorType& type = tensors_[tensor].type;
        Bytes bytes(static_cast<const uint8_t*>(stored), static_cast<const uint8_t*>(stored) + type.bytes());
        for (uint8_t& byte : bytes) byte += highway::stored_offset(type.element);
        watcher({tensor, sample, bytes});
      };
      run_sample(
          workers_[0], inputs, outputs, sample,
          [](void* context, int tensor, const void* stored) {
            (*static_cast<decltype(show)*>(context))(tensor, stored);
          },
          &show);
    }
  }

 private:
  // What one thread needs to itself.
  struct Worker {
    AlignedBytes arena;
    std::vector<const void*> inputs;
    std::vector<void*> outputs;
  };

  void run_sample(Worker& worker, const Batch& inputs, Batch& outputs, int64_t sample,
                  highway::ShowFunction* show = nullptr, void* context = nullptr) {
    for (size_t port = 0; port < worker.inputs.size(); ++port) worker.inputs[port] = inputs.sample(port, sample).data();
    for (size_t port = 0; port < worker.outputs.size(); ++port)
      worker.outputs[port] = outputs.sample(port, sample).data();
    run_(constants_.data(), worker.arena.data(), worker.inputs.data(), worker.outputs.data(), show, context);
  }

  std::vector<ir::Tensor> tensors_;
  SharedObject code_;
  highway::RunFunction* run_;
  AlignedBytes constants_;
  std::vector<Worker> workers_;
};

}  // namespace

std::unique_ptr<Runner> make_highway_runner(const ir::Graph& graph, const RunOptions& options) {
  // Each thread has an arena, which one with no core to run on would only waste.
  const int cores = std::max<int>(std::thread::hardware_concurrency(), 1);
  return std::make_unique<HighwayRunner>(graph, highway::generate(graph), std::min(options.threads, cores));
}

}  // namespace npu::runtime
