// Converters repeat themselves: one transpose for each reader, one table for each step of an unrolled loop. Each
// operator is written out as a list of numbers, which finds an earlier twin in one look-up.
#include <algorithm>
#include <map>
#include <numeric>
#include <unordered_map>

#include "codegen/passes/optimize.h"
#include "codegen/passes/rewriter.h"

namespace npu::passes {
namespace {

using Key = std::vector<int64_t>;

void add(Key& key, const Shape& numbers) {
  key.push_back(std::ssize(numbers));
  key.insert(key.end(), numbers.begin(), numbers.end());
}

// All but its views.
template <typename Core>
void add_core(Key& key, const Core& core) {
  if constexpr (requires { core.rows; }) {
    for (const ir::WindowAxis& axis : {core.rows, core.columns}) {
      add(key, {axis.taps, axis.stride, axis.dilation, axis.pad_before});
    }
  }
  if constexpr (requires { core.weights; }) add(key, {core.input_zero, core.weight_zero});
  if constexpr (requires { core.transposed; }) key.push_back(core.transposed);
  if constexpr (requires { core.reducer; }) key.push_back(static_cast<int64_t>(core.reducer));
  if constexpr (requires { core.pieces; }) {
    for (const ir::Piece& piece : core.pieces) {
      for (const Shape& numbers : {piece.origin, piece.extents, piece.strides, Shape{piece.offset}}) add(key, numbers);
    }
  }
}

Key key_of(const ir::Graph& graph, const ir::Operator& op) {
  const std::vector<const ir::View*> reads = op.reads();
  Key key = {static_cast<int64_t>(op.core.index()), static_cast<int64_t>(graph[op.output].type.element),
             std::ssize(reads), std::ssize(op.expression.nodes)};
  add(key, op.shape);
  for (const ir::View* view : reads) {
    key.push_back(view->tensor);
    add(key, view->shape);
  }
  for (const ir::Node& node : op.expression.nodes) {
    const auto [a, b, c] = node.arguments;
    key.insert(key.end(), {static_cast<int64_t>(node.opcode), static_cast<int64_t>(node.lane), a, b, c, node.value});
  }
  std::visit([&](const auto& core) { add_core(key, core); }, op.core);
  return key;
}

// For each tensor, the first constant with the same elements, or else itself.
std::vector<ir::TensorId> find_first_constants(const ir::Graph& graph) {
  std::vector<ir::TensorId> first(graph.tensors.size());
  std::iota(first.begin(), first.end(), 0);
  std::map<ElementType, std::unordered_map<std::string_view, ir::TensorId>> known;
  for (ir::TensorId& id : first) {
    const ir::Tensor& tensor = graph[id];
    if (tensor.constant) id = known[tensor.type.element].try_emplace(as_text(*tensor.constant), id).first->second;
  }
  return first;
}

}  // namespace

void merge_identical(ir::Graph& graph) {
  std::vector<ir::TensorId> first = find_first_constants(graph);
  std::vector<bool> is_result(graph.tensors.size());
  for (const ir::TensorId id : graph.results()) is_result[id] = true;

  std::map<Key, ir::Operator*> known;
  for (ir::Operator& op : graph.operators) {
    for (ir::View* view : op.reads()) view->tensor = first[view->tensor];
    const auto [twin, is_new] = known.try_emplace(key_of(graph, op), &op);
    if (is_new || is_result[op.output]) continue;
    twin->second->sources = join_sources(twin->second->sources, op.sources);
    first[op.output] = twin->second->output;
  }
  std::erase_if(graph.operators, [&](const ir::Operator& op) { return first[op.output] != op.output; });
}

}  // namespace npu::passes
