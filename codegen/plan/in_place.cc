#include "codegen/plan/in_place.h"

#include <algorithm>

namespace npu::plan {

bool reads_in_step(const ir::Operator& op, ir::TensorId tensor) {
  const auto is_in_step = [&](const ir::View& side) { return side.tensor == tensor && side.shape == op.shape; };
  return std::ranges::count(op.reads(), tensor, &ir::View::tensor) == std::ranges::count_if(op.sides, is_in_step);
}

void share_in_place(const ir::Graph& graph, const std::vector<bool>& runs_alone, std::vector<Storage>& storage) {
  std::vector<std::optional<Interval>> lives = lifetimes(graph, storage);
  for (const ir::TensorId result : graph.results()) lives[result].reset();

  // A slice lies in an output, which may since have moved into an input.
  const auto owner_of = [&](ir::TensorId id) { return storage[storage[id].owner].owner; };
  for (int64_t step = 0; step < std::ssize(graph.operators); ++step) {
    const ir::Operator& op = graph.operators[step];
    if (!runs_alone[step] || !lives[op.output]) continue;
    const int64_t bytes = graph[op.output].type.bytes();
    const auto is_spare = [&](const ir::View& side) {
      const ir::TensorId owner = owner_of(side.tensor);
      const auto is_alias = [&](const ir::View* v) { return v->tensor != side.tensor && owner_of(v->tensor) == owner; };
      return lives[owner] && lives[owner]->max == step && graph[owner].type.bytes() == bytes &&
             graph[side.tensor].type.bytes() == bytes && reads_in_step(op, side.tensor) &&
             std::ranges::none_of(op.reads(), is_alias);
    };
    const auto spare = std::ranges::find_if(op.sides, is_spare);
    if (spare == op.sides.end()) continue;
    storage[op.output].owner = owner_of(spare->tensor);
    lives[storage[op.output].owner]->max = lives[op.output]->max;
  }
  for (ir::TensorId id = 0; id < std::ssize(storage); ++id) storage[id].owner = owner_of(id);
}

}  // namespace npu::plan
