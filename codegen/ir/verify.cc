#include "codegen/ir/verify.h"

#include <algorithm>

#include "codegen/ir/ranges.h"
#include "support/base/diagnostic.h"

namespace npu::ir {
namespace {

bool is_index(int64_t index, size_t count) { return index >= 0 && static_cast<size_t>(index) < count; }

void verify_shape(const Shape& shape) {
  if (shape.size() > kMaxRank) fail("a shape has {} dimensions, and the limit is {}", shape.size(), kMaxRank);
  if (std::ranges::any_of(shape, [](int64_t extent) { return extent < 1; })) {
    fail("the shape {} has an empty or unknown dimension", to_string(shape));
  }
}

void verify_size(const Bytes& contents, const TensorType& type) {
  if (std::ssize(contents) != type.bytes()) {
    fail("it holds {} bytes, but {} needs {}", contents.size(), to_string(type), type.bytes());
  }
}

void verify_tensor(const Tensor& tensor) {
  verify(tensor.type);
  if (tensor.constant) verify_size(*tensor.constant, tensor.type);
  if (tensor.required) verify_size(*tensor.required, tensor.type);
}

void verify_covers(const Shape& shape, const Tensor& tensor) {
  verify_shape(shape);
  if (element_count(shape) != element_count(tensor.type.shape)) {
    fail("'{}' is {}, which cannot be taken as {}", tensor.name, to_string(tensor.type), to_string(shape));
  }
}

bool broadcasts_to(const Shape& side, const Shape& results) {
  return std::ranges::equal(side, results, [](int64_t extent, int64_t full) { return extent == full || extent == 1; });
}

void expect_lane(std::string_view what, NodeId id, Lane lane, Lane wanted) {
  if (lane != wanted) fail("{} node {} is {}, not {}", what, id, name(lane), name(wanted));
}

Lane argument_lane(const Node& node, int index) {
  if (node.opcode == Opcode::RescaleWide && index == 0) return Lane::I64;
  return node.opcode == Opcode::Table ? Lane::I32 : node.lane;
}

void verify_lanes(const Graph& graph, const Operator& op, NodeId id) {
  const Node& node = op.expression[id];
  if (!works_in(node.opcode, node.lane)) fail("{} does not work on {}", name(node.opcode), name(node.lane));
  if (node.opcode == Opcode::Core) expect_lane("the core's", id, node.lane, core_lane(graph, op.core));
  if (node.reads_side()) {
    expect_lane("a side input's", id, node.lane, lane_of(graph[op.sides[node.value].tensor].type.element));
  }
  if (node.opcode == Opcode::Constant && node.lane != Lane::I64) {
    const Interval fits = node.lane == Lane::I32 ? value_range(ElementType::I32) : Interval{0, UINT32_MAX};
    if (!fits.contains(node.value)) fail("the constant {} does not fit {}", node.value, name(node.lane));
  }
  for (int i = 0; i < arity(node.opcode); ++i) {
    const Lane lane = op.expression[node.arguments[i]].lane;
    if (node.opcode == Opcode::Convert) {
      if (lane == node.lane) fail("node {} converts {} to itself", id, name(lane));
    } else if (const Lane wanted = argument_lane(node, i); lane != wanted) {
      fail("an argument of {} in node {} is {}, not {}", name(node.opcode), id, name(lane), name(wanted));
    }
  }
}

void verify_node(const Graph& graph, const Operator& op, NodeId id) {
  const Node& node = op.expression[id];
  for (int i = 0; i < arity(node.opcode); ++i) {
    if (!is_index(node.arguments[i], id)) fail("node {} reads a node that does not come before it", id);
  }
  if (node.reads_side() && !is_index(node.value, op.sides.size())) fail("it has no side input {}", node.value);
  if (node.opcode == Opcode::Core && std::holds_alternative<Map>(op.core)) fail("a map has no core to read");
  if (node.opcode == Opcode::Side && !broadcasts_to(op.sides[node.value].shape, op.shape)) {
    fail("side input {} is {}, which does not broadcast to {}", node.value, to_string(op.sides[node.value].shape),
         to_string(op.shape));
  }
  if (node.opcode == Opcode::Table && !graph[op.sides[node.value].tensor].constant) fail("its table is not constant");
  if (node.opcode == Opcode::Clamp &&
      !(op.expression.constant_value(node.arguments[1]) && op.expression.constant_value(node.arguments[2]))) {
    fail("the bounds of a clamp are not constants");
  }
  verify_lanes(graph, op, id);
}

void verify_expression(const Graph& graph, const Operator& op) {
  if (op.expression.nodes.empty()) fail("its expression is empty");
  if (op.expression.nodes.size() > kMaxNodes) {
    fail("its expression has {} nodes, and the limit is {}", op.expression.nodes.size(), kMaxNodes);
  }
  for (NodeId id = 0; id <= op.expression.result(); ++id) verify_node(graph, op, id);
  const ElementType output = graph[op.output].type.element;
  const Lane result = op.expression.nodes.back().lane;
  if (result != lane_of(output)) fail("its result is {}, which cannot be stored as {}", name(result), name(output));

  if (std::ranges::none_of(op.expression.nodes, is_rescale, &Node::opcode)) return;
  const std::vector<Interval> ranges = node_ranges(graph, op);
  for (const Node& node : op.expression.nodes) {
    if (is_rescale(node.opcode) && !Interval{-31, 31}.contains(ranges[node.arguments[2]])) {
      fail("the shift of a rescale may lie outside [-31, 31]");
    }
  }
}

void verify_copy(const Graph& graph, const Operator& op) {
  if (op.expression.nodes.size() != 1 || op.expression[0].opcode != Opcode::Core || !op.sides.empty()) {
    fail("a move or a gather can have no expression");
  }
  const ElementType output = graph[op.output].type.element;
  std::vector<const View*> inputs = op.reads();
  if (std::holds_alternative<Gather>(op.core)) inputs.pop_back();
  for (const View* view : inputs) {
    const Tensor& input = graph[view->tensor];
    if (input.type.element != output)
      fail("it cannot copy '{}', of {}, to {}", input.name, name(input.type.element), name(output));
  }
}

void verify_state(const Graph& graph, const State& state) {
  const TensorType& type = graph[state.before].type;
  if (graph[state.after].type != type)
    fail("it is {}, but its next value is {}", to_string(type), to_string(graph[state.after].type));
  if (!state.initial) fail("it has no initial value");
  verify_size(*state.initial, type);
}

// Follows the graph in order, and so knows which tensors have a value so far.
class FlowVerifier {
 public:
  explicit FlowVerifier(const Graph& graph) : graph_(graph), origins_(graph.tensors.size()) {
    for (size_t id = 0; id < origins_.size(); ++id)
      origins_[id] = graph.tensors[id].constant ? Origin::Constant : Origin::None;
  }

  void verify_input(TensorId id) { define(id, Origin::Input); }

  void verify_operator(const Operator& op) {
    for (const View* view : op.reads()) {
      if (origin(view->tensor) == Origin::None) fail("it reads '{}' before that is made", graph_[view->tensor].name);
    }
    define(op.output, Origin::Operator);
    verify(graph_, op);
  }

  void verify_output(TensorId id) {
    if (origin(id) == Origin::Output) fail("the output '{}' is listed twice", graph_[id].name);
    if (origin(id) != Origin::Operator) fail("no operator makes the output '{}'", graph_[id].name);
    origin(id) = Origin::Output;
  }

 private:
  enum class Origin { None, Constant, Input, Operator, Output };

  Origin& origin(TensorId id) {
    if (!is_index(id, origins_.size())) fail("there is no tensor {}", id);
    return origins_[id];
  }

  void define(TensorId id, Origin from) {
    if (origin(id) != Origin::None) fail("'{}' is given a value twice", graph_[id].name);
    origin(id) = from;
  }

  const Graph& graph_;
  std::vector<Origin> origins_;
};

}  // namespace

void verify(const TensorType& type) {
  verify_shape(type.shape);
  if (type.bytes() > kMaxTensorBytes) fail("{} is over the limit of {} MiB", to_string(type), kMaxTensorBytes >> 20);
}

void verify(const WindowAxis& axis) {
  const auto expect = [](std::string_view what, int64_t value, int64_t least) {
    if (!Interval{least, kMaxWindowExtent}.contains(value)) {
      fail("its window's {} is {}, not from {} to {}", what, value, least, kMaxWindowExtent);
    }
  };
  expect("size", axis.taps, 1);
  expect("stride", axis.stride, 1);
  expect("dilation", axis.dilation, 1);
  expect("dilated size", axis.reach(), 1);
  expect("padding", axis.pad_before, 0);
}

void verify(const Graph& graph, const Operator& op) {
  for (const View* view : op.reads()) verify_covers(view->shape, graph[view->tensor]);
  verify_covers(op.shape, graph[op.output]);
  verify(graph, op.core, op.shape);
  verify_expression(graph, op);
  if (op.only_copies()) verify_copy(graph, op);
}

void verify(const Graph& graph) {
  if (graph.operators.size() > kMaxOperators) {
    fail("the graph has {} operators, and the limit is {}", graph.operators.size(), kMaxOperators);
  }
  for (const Tensor& tensor : graph.tensors) {
    with_context(format("tensor '{}'", tensor.name), [&] { verify_tensor(tensor); });
  }
  FlowVerifier flow(graph);
  for (const TensorId id : graph.arguments()) flow.verify_input(id);
  for (const Operator& op : graph.operators) {
    with_context(format("operator '{}'", op.name()), [&] { flow.verify_operator(op); });
  }
  for (const TensorId id : graph.results()) flow.verify_output(id);
  for (const State& state : graph.states) {
    with_context(format("state '{}'", graph[state.before].name), [&] { verify_state(graph, state); });
  }
}

}  // namespace npu::ir
