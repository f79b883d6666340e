#include "codegen/npu/states.h"

#include <algorithm>
#include <utility>

namespace npu::backend {
namespace {

// Whether each element of `tensor` is read only to make the same element of the output, which is then written after it.
bool reads_in_step(const ir::Operator& op, ir::TensorId tensor) {
  const auto is_in_step = [&](const ir::View& side) { return side.tensor == tensor && side.shape == op.shape; };
  return std::ranges::count(op.reads(), tensor, &ir::View::tensor) == std::ranges::count_if(op.sides, is_in_step);
}

// Gives the state a new `after`, and returns the move that makes it from the old one.
ir::Operator add_store(ir::Graph& graph, ir::State& state) {
  const Shape shape = {element_count(graph[state.after].type.shape)};
  ir::Operator store = {.sources = {graph[state.before].name},
                        .core = ir::Move{{{{state.after, shape}, {0}, shape, {1}}}},
                        .shape = shape,
                        .output = graph.add(graph[state.after])};
  state.after = store.output;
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
    const bool is_safe = free == made && reads_in_step(graph.operators[made], state.before);
    const bool is_wanted_on_chip = last_read_at[state.after] >= 0 && graph[state.after].type.bytes() <= small_bytes;
    if (!is_safe || is_wanted_on_chip) stores_after[free].push_back(add_store(graph, state));
  }

  std::vector<ir::Operator> operators = std::exchange(graph.operators, {});
  for (size_t step = 0; step < operators.size(); ++step) {
    graph.operators.push_back(std::move(operators[step]));
    std::ranges::move(stores_after[step], std::back_inserter(graph.operators));
  }
}

}  // namespace npu::backend
