#include "codegen/import/precision.h"

#include <utility>

#include "codegen/lower/builder.h"
#include "codegen/passes/optimize.h"

namespace npu {

void multiply_in_bf16(ir::Graph& graph) {
  std::vector<std::optional<ir::TensorId>> rounded(graph.tensors.size());
  const auto round_to_bf16 = [&](ir::View& view, const std::string& source) {
    if (graph[view.tensor].type.element != ElementType::F32) return;
    std::optional<ir::TensorId>& id = rounded[view.tensor];
    if (!id) id = lower::Builder(graph, source).map("bf16", ElementType::BF16, std::identity(), view).tensor;
    view.tensor = *id;
  };
  for (ir::Operator& op : std::exchange(graph.operators, {})) {
    std::visit(
        [&](auto& core) {
          if constexpr (requires { core.weights; }) {
            const std::string source = op.sources.empty() ? graph[op.output].name : op.sources.front();
            round_to_bf16(core.input, source);
            round_to_bf16(core.weights, source);
          }
        },
        op.core);
    graph.operators.push_back(std::move(op));
  }
  passes::remove_dead(graph);
}

}  // namespace npu
