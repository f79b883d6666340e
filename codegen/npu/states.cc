#include "codegen/npu/states.h"

#include <algorithm>
#include <utility>

#include "codegen/plan/in_place.h"

namespace npu::backend {
namespace {

// Gives `result` a new tensor, and returns the move that makes it from the old one.
ir::Operator add_store(ir::Graph& graph, ir::TensorId& result, std::string name) {
  const Shape shape = {element_count(graph[result].type.shape)};
  ir::Operator store = {.sources = {std::move(name)},
                        .core = ir::Move{{{{result, shape}, {0}, shape, {1}}}},
                        .shape = shape,
                        .output = graph.add(graph[result])};
  result = store.output;
  return store;
}

}  // namespace

void order_state_updates(ir::Graph& graph, int64_t small_bytes) {
  std::vector<int64_t> made_at(graph.tensors.size());
  std::vector<int64_t> last_read_at(graph.tensors.size(), -1);
  for (int64_t step = 0; step < std::ssize(graph.operators); ++step) {
    made_at[graph.operators[step].output] = step;
    for (const ir::View* view : graph.operators[step].reads()) last_read_at[view->tensor] = step;
  }

  std::vector<std::vector<ir::Operator>> stores_after(graph.operators.size());
  for (ir::State& state : graph.states) {
    const int64_t made = made_at[state.after];
    const int64_t free = std::max(made, last_read_at[state.before]);
    const bool is_safe = free == made && plan::reads_in_step(graph.operators[made], state.before);
    const bool is_wanted_on_chip = last_read_at[state.after] >= 0 && graph[state.after].type.bytes() <= small_bytes;
    if (!is_safe || is_wanted_on_chip)
      stores_after[free].push_back(add_store(graph, state.after, graph[state.before].name));
  }

  std::vector<ir::Operator> operators = std::exchange(graph.operators, {});
  for (size_t step = 0; step < operators.size(); ++step) {
    graph.operators.push_back(std::move(operators[step]));
    std::ranges::move(stores_after[step], std::back_inserter(graph.operators));
  }
}

void keep_outputs_on_chip(ir::Graph& graph, int64_t small_bytes) {
  const std::vector<int> reads = graph.count_reads();
  for (ir::Operator& op : std::exchange(graph.operators, {})) {
    const ir::TensorId id = graph.operators.emplace_back(std::move(op)).output;
    if (reads[id] <= 1 || graph[id].type.bytes() > small_bytes) continue;
    const auto output = std::ranges::find(graph.outputs, id);
    if (output != graph.outputs.end())
      graph.operators.push_back(add_store(graph, *output, graph.operators.back().name()));
  }
}

}  // namespace npu::backend
