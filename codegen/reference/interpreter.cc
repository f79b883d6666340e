#include "codegen/reference/interpreter.h"

#include <algorithm>

#include "codegen/reference/cores.h"
#include "support/base/diagnostic.h"

namespace npu::reference {
namespace {

// The element of a side input that goes with a position of the results.
int64_t broadcast_index(const Shape& at, const Shape& side) {
  int64_t index = 0;
  for (size_t axis = 0; axis < at.size(); ++axis) index = index * side[axis] + (side[axis] > 1 ? at[axis] : 0);
  return index;
}

// Replaces each of the core's results with the expression's.
void apply_expression(const ir::Graph& graph, const ir::Operator& op, const Contents& contents, Values& results) {
  std::vector<Values> sides;
  sides.reserve(op.sides.size());
  for (const ir::View& side : op.sides) sides.push_back(read_values(graph, side, contents));

  Values nodes(op.expression.nodes.size());
  Shape at(op.shape.size());
  const auto evaluate = [&](const ir::Node& node, ir::Value core) {
    const auto argument = [&](int i) { return i < arity(node.opcode) ? nodes[node.arguments[i]] : 0; };
    switch (node.opcode) {
      case ir::Opcode::Core:
        return core;
      case ir::Opcode::Side:
        return sides[node.value][broadcast_index(at, op.sides[node.value].shape)];
      case ir::Opcode::Constant:
        return node.value;
      case ir::Opcode::Table:
        return sides[node.value][std::clamp<int64_t>(argument(0), 0, std::ssize(sides[node.value]) - 1)];
      case ir::Opcode::Convert:
        return ir::convert(argument(0), op.expression[node.arguments[0]].lane, node.lane);
      default:
        return ir::compute(node.opcode, node.lane, argument(0), argument(1), argument(2));
    }
  };
  for (ir::Value& result : results) {
    for (ir::NodeId id = 0; id <= op.expression.result(); ++id) nodes[id] = evaluate(op.expression[id], result);
    result = nodes.back();
    advance(at, op.shape);
  }
}

}  // namespace

Bytes interpret(const ir::Graph& graph, const ir::Operator& op, const Contents& contents) {
  if (op.only_copies()) return copy_elements(graph, op, contents);
  Values results = compute_core(graph, op, contents);
  apply_expression(graph, op, contents, results);
  const TensorType& type = graph[op.output].type;
  Bytes output(type.bytes());
  for (int64_t i = 0; i < std::ssize(results); ++i) ir::store_value(type.element, output.data(), i, results[i]);
  return output;
}

std::vector<Bytes> interpret(const ir::Graph& graph, std::span<const ByteSpan> arguments, const Show& show,
                             int64_t sample) {
  std::vector<Bytes> memory(graph.tensors.size());
  const std::vector<ir::TensorId> given = graph.arguments();
  ensure(arguments.size() == given.size());
  for (size_t i = 0; i < given.size(); ++i) {
    ensure(std::ssize(arguments[i]) == graph[given[i]].type.bytes());
    memory[given[i]].assign(arguments[i].begin(), arguments[i].end());
    if (show) show(given[i], sample, arguments[i]);
  }

  const auto contents = [&](ir::TensorId id) -> ByteSpan {
    return graph[id].constant ? *graph[id].constant : memory[id];
  };
  std::vector<int> reads_left = graph.count_reads();
  for (const ir::Operator& op : graph.operators) {
    memory[op.output] = interpret(graph, op, contents);
    if (show) show(op.output, sample, memory[op.output]);
    for (const ir::View* view : op.reads()) {
      if (--reads_left[view->tensor] == 0) memory[view->tensor] = Bytes();
    }
  }

  std::vector<Bytes> results;
  for (const ir::TensorId id : graph.results()) results.push_back(std::move(memory[id]));
  return results;
}

Batch interpret(const ir::Graph& graph, const Batch& inputs, const Show& show) {
  Batch outputs = make_outputs(graph.ports(graph.outputs), inputs);
  std::vector<Bytes> states(graph.states.size());
  std::ranges::transform(graph.states, states.begin(), [](const ir::State& state) { return *state.initial; });
  for (int64_t sample = 0; sample < inputs.samples; ++sample) {
    std::vector<ByteSpan> arguments(graph.inputs.size());
    for (size_t port = 0; port < arguments.size(); ++port) arguments[port] = inputs.sample(port, sample);
    arguments.insert(arguments.end(), states.begin(), states.end());

    std::vector<Bytes> results = interpret(graph, arguments, show, sample);
    for (size_t port = 0; port < graph.outputs.size(); ++port)
      std::ranges::copy(results[port], outputs.sample(port, sample).begin());
    std::move(results.begin() + std::ssize(graph.outputs), results.end(), states.begin());
  }
  return outputs;
}

}  // namespace npu::reference
