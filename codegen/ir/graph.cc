#include "codegen/ir/graph.h"

#include <algorithm>
#include <limits>

#include "support/base/text.h"

namespace npu::ir {
namespace {

template <typename ViewType, typename OperatorType>
std::vector<ViewType*> views_of(OperatorType& op) {
  std::vector<ViewType*> views;
  std::visit(
      [&](auto& core) {
        if constexpr (requires { core.input; }) views.push_back(&core.input);
        if constexpr (requires { core.weights; }) views.push_back(&core.weights);
        if constexpr (requires { core.indices; }) views.push_back(&core.indices);
        if constexpr (requires { core.pieces; }) {
          for (auto& piece : core.pieces) views.push_back(&piece.input);
        }
      },
      op.core);
  for (ViewType& side : op.sides) views.push_back(&side);
  return views;
}

}  // namespace

int64_t WindowAxis::taps_before(int64_t distance) const {
  return std::min(ceil_div(std::max<int64_t>(distance, 0), dilation), taps);
}

Opcode opcode_of(Reducer reducer) {
  return reducer == Reducer::Sum ? Opcode::Add : reducer == Reducer::Minimum ? Opcode::Minimum : Opcode::Maximum;
}

Value neutral_value(Reducer reducer, Lane lane) {
  constexpr float kInfinity = std::numeric_limits<float>::infinity();
  if (reducer == Reducer::Sum) return 0;
  if (lane == Lane::F32) return from_float(reducer == Reducer::Minimum ? kInfinity : -kInfinity);
  const Interval range = value_range(element_type(lane));
  return reducer == Reducer::Minimum ? range.max : range.min;
}

std::string Operator::name() const { return join(sources, " + "); }

bool Operator::only_copies() const {
  return std::holds_alternative<Move>(core) || std::holds_alternative<Gather>(core);
}

std::vector<const View*> Operator::reads() const { return views_of<const View>(*this); }
std::vector<View*> Operator::reads() { return views_of<View>(*this); }

TensorId Graph::add(Tensor tensor) {
  tensors.push_back(std::move(tensor));
  return static_cast<TensorId>(tensors.size()) - 1;
}

void Graph::renumber(std::span<const TensorId> new_ids) {
  for (TensorId& id : inputs) id = new_ids[id];
  for (TensorId& id : outputs) id = new_ids[id];
  for (State& state : states) state = {new_ids[state.before], new_ids[state.after], state.initial};
  for (Operator& op : operators) {
    for (View* view : op.reads()) view->tensor = new_ids[view->tensor];
    op.output = new_ids[op.output];
  }
}

std::vector<TensorId> Graph::arguments() const {
  std::vector<TensorId> ids = inputs;
  for (const State& state : states) ids.push_back(state.before);
  return ids;
}

std::vector<TensorId> Graph::results() const {
  std::vector<TensorId> ids = outputs;
  for (const State& state : states) ids.push_back(state.after);
  return ids;
}

std::vector<int> Graph::count_reads() const {
  std::vector<int> counts(tensors.size());
  for (const Operator& op : operators) {
    for (const View* view : op.reads()) ++counts[view->tensor];
  }
  for (const TensorId id : results()) ++counts[id];
  return counts;
}

std::vector<Port> Graph::ports(const std::vector<TensorId>& ids) const {
  std::vector<Port> result;
  result.reserve(ids.size());
  for (const TensorId id : ids) {
    const Tensor& tensor = tensors[id];
    result.push_back({tensor.name, tensor.type, tensor.quantization, tensor.required ? *tensor.required : Bytes()});
  }
  return result;
}

Lane core_lane(const Graph& graph, const Core& core) {
  return std::visit(
      [&](const auto& kind) {
        if constexpr (requires { kind.input; }) {
          const ElementType input = graph[kind.input.tensor].type.element;
          constexpr bool kMultiplies = requires { kind.weights; };
          return kMultiplies && input == ElementType::I16 ? Lane::I64 : lane_of(input);
        } else if constexpr (requires { kind.pieces; }) {
          return lane_of(graph[kind.pieces.front().input.tensor].type.element);
        } else {
          return Lane::I32;
        }
      },
      core);
}

Shape row_major_strides(const Shape& shape) {
  Shape strides(shape.size(), 1);
  for (size_t axis = shape.size(); axis-- > 1;) strides[axis - 1] = strides[axis] * shape[axis];
  return strides;
}

}  // namespace npu::ir
