#include "codegen/reference/interpreter.h"
#include "runtime/host/runner.h"

namespace npu::runtime {
namespace {

class ReferenceRunner : public Runner {
 public:
  explicit ReferenceRunner(ir::Graph graph) : graph_(std::move(graph)) {}

  std::string device() const override { return "interpreter"; }
  void run(const Batch& inputs, Batch& outputs) override { outputs = reference::interpret(graph_, inputs); }

  void watch(const Batch& inputs, Batch& outputs, const Watcher& watcher) override {
    outputs = reference::interpret(
        graph_, inputs, [&](ir::TensorId tensor, int64_t sample, ByteSpan bytes) { watcher({tensor, sample, bytes}); });
  }

 private:
  ir::Graph graph_;
};

}  // namespace

std::unique_ptr<Runner> make_reference_runner(const ir::Graph& graph, const RunOptions& /*options*/) {
  return std::make_unique<ReferenceRunner>(graph);
}

}  // namespace npu::runtime
