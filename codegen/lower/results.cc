#include "codegen/lower/results.h"

#include "support/data/real_zeros.h"

namespace npu::lower {
namespace {

ir::TensorId copy(ir::Graph& graph, ir::TensorId id) {
  const ir::Tensor tensor = graph[id];
  const ir::TensorId made = graph.add({tensor.name, tensor.type, tensor.quantization});
  const Shape flat = {element_count(tensor.type.shape)};
  ir::Operator op = {.sources = {tensor.name}, .shape = flat, .sides = {{id, flat}}, .output = made};
  op.expression.side(0, ir::lane_of(tensor.type.element));
  graph.operators.push_back(std::move(op));
  return made;
}

}  // namespace

void give_each_result_a_maker(ir::Graph& graph) {
  std::vector<bool> is_taken(graph.tensors.size());
  for (const ir::TensorId id : graph.arguments()) is_taken[id] = true;
  const auto claim = [&](ir::TensorId id) {
    if (graph[id].constant || is_taken[id]) return copy(graph, id);
    is_taken[id] = true;
    return id;
  };
  for (ir::TensorId& id : graph.outputs) id = claim(id);
  for (ir::State& state : graph.states) state.after = claim(state.after);
}

std::shared_ptr<const Bytes> zeros_for(const ir::Tensor& tensor) {
  return std::make_shared<const Bytes>(real_zeros(tensor.type, tensor.quantization));
}

}  // namespace npu::lower
