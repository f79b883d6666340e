// Runs the operators that Vela left to the CPU. They are imported as one graph, for which the results of the NPU's
// programs are inputs, and which is then cut into a stage for each gap between two programs.
#pragma once

#include "codegen/import/options.h"
#include "emu/ethos_u/model.h"
#include "runtime/host/targets.h"

namespace npu::runtime {

class CpuOperators {
 public:
  CpuOperators(ByteSpan file, const ethos_u::Model& model, const Target& target, const RunOptions& options,
               const ImportOptions& import_options);

  const ir::Graph& graph() const { return graph_; }

  // As `ethos_u::Hooks::run_cpu`. It returns the tensors that it made. Sample 0 starts from the initial state.
  std::span<const Array> run(int64_t sample, size_t programs_done, ethos_u::HostTensors& tensors);

 private:
  struct Stage {
    std::vector<ir::TensorId> arrivals;  // From the model's inputs, or from the program just before it.
    std::vector<ir::TensorId> inputs;
    std::vector<ir::TensorId> outputs;
    std::unique_ptr<Runner> runner;  // Null if it has no operators.
  };

  std::vector<size_t> find_stages(const ethos_u::Model& model);
  void connect_stages(std::span<const size_t> stage_of);
  ir::Graph cut_out(size_t stage, std::span<const size_t> stage_of) const;

  ir::Graph graph_;
  std::vector<Stage> stages_;
  std::vector<Bytes> values_;  // By tensor.
  Batch made_;
};

}  // namespace npu::runtime
