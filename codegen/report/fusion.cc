// The reasons are not a log of the passes. Each is asked afresh of the final graph, so it is the one that still holds.
#include "codegen/report/fusion.h"

#include "codegen/ir/core_names.h"
#include "codegen/passes/fusion.h"
#include "support/base/format.h"
#include "support/base/text.h"

namespace npu::report {
namespace {

class Describer {
 public:
  Describer(const ir::Graph& graph, const PassOptions& options)
      : graph_(graph), options_(options), readers_(graph.tensors.size()), roles_(graph.tensors.size()) {
    for (const ir::Operator& op : graph.operators) {
      for (const ir::View* view : op.reads()) {
        std::vector<const ir::Operator*>& readers = readers_[view->tensor];
        if (readers.empty() || readers.back() != &op) readers.push_back(&op);
      }
    }
    for (const ir::TensorId id : graph.outputs) roles_[id] = "it is an output";
    for (const ir::State& state : graph.states) roles_[state.after] = "it is a state's next value";
  }

  std::string why_stored(const ir::Operator& op) const {
    const std::vector<const ir::Operator*>& readers = readers_[op.output];
    if (!roles_[op.output].empty()) return std::string(roles_[op.output]);
    if (readers.size() != 1)
      return format("it is read by steps {}", join(readers, ", ", [&](auto* reader) { return number(*reader); }));
    const auto outcome = passes::fuse(graph_, op, *readers[0]);
    if (const auto* obstacle = std::get_if<std::string_view>(&outcome)) {
      return format("step {} {}", number(*readers[0]), *obstacle);
    }
    if (!options_.fuses) return "of --no-fuse";
    return format("step {} could take it only after fusion had ended, or across a kernel's edge", number(*readers[0]));
  }

  std::string number(const ir::Operator& op) const { return std::to_string(&op - graph_.operators.data() + 1); }

 private:
  const ir::Graph& graph_;
  const PassOptions& options_;
  std::vector<std::vector<const ir::Operator*>> readers_;  // For each tensor, as is the next.
  std::vector<std::string_view> roles_;
};

}  // namespace

std::string describe_fusion(const ir::Graph& graph, const PassOptions& options, const Remarks& remarks) {
  const Describer describer(graph, options);
  std::string text;
  for (const ir::Operator& op : graph.operators) {
    append(text, "step {}: {} to {}\n", describer.number(op), ir::kCoreNames[op.core.index()],
           to_string(graph[op.output].type));
    append(text, "  computes  {}\n", one_line(op.name()));
    append(text, "  ends      because {}\n", describer.why_stored(op));
    if (remarks.contains(op.output)) append(text, "  target    {}\n", remarks.at(op.output));
  }
  return text;
}

}  // namespace npu::report
