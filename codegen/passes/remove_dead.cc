#include <ranges>
#include <utility>

#include "codegen/passes/optimize.h"

namespace npu::passes {
namespace {

std::vector<bool> find_live_tensors(const ir::Graph& graph) {
  std::vector<bool> live(graph.tensors.size());
  for (const ir::TensorId id : graph.results()) live[id] = true;
  for (const ir::Operator& op : std::views::reverse(graph.operators)) {
    if (!live[op.output]) continue;
    for (const ir::View* view : op.reads()) live[view->tensor] = true;
  }
  return live;
}

}  // namespace

// Tensors are numbered as they are first mentioned, so that a graph compiles to the same bytes however it was built.
void remove_dead(ir::Graph& graph) {
  const std::vector<bool> live = find_live_tensors(graph);
  std::erase_if(graph.operators, [&](const ir::Operator& op) { return !live[op.output]; });

  constexpr ir::TensorId kDropped = -1;
  std::vector<ir::Tensor> tensors = std::exchange(graph.tensors, {});
  std::vector<ir::TensorId> new_ids(tensors.size(), kDropped);
  const auto keep = [&](ir::TensorId id) {
    if (new_ids[id] == kDropped) new_ids[id] = graph.add(std::move(tensors[id]));
  };
  for (const ir::TensorId id : graph.arguments()) keep(id);
  for (const ir::Operator& op : graph.operators) {
    for (const ir::View* view : op.reads()) keep(view->tensor);
    keep(op.output);
  }
  for (const ir::TensorId id : graph.results()) keep(id);
  graph.renumber(new_ids);
}

}  // namespace npu::passes
