#include "codegen/npu/searches.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "codegen/ir/ranges.h"
#include "codegen/lower/term.h"

namespace npu::backend {
namespace {

using ir::Opcode;
using lower::Term;

constexpr int kIndexBits = 7;
constexpr Interval kIndices = {0, (1 << kIndexBits) - 1};

// The map `select(input == extremes, indices, nowhere)`.
struct Candidates {
  ir::View input;
  ir::View extremes;
  ir::View indices;
};

// The indices must be small, and `reducer` must never prefer `nowhere` to one of them.
std::optional<Candidates> match_candidates(const ir::Graph& graph, const ir::Operator& op, ir::Reducer reducer) {
  const ir::Expression& expression = op.expression;
  const ir::Node& result = expression.nodes.back();
  if (!std::holds_alternative<ir::Map>(op.core) || result.opcode != Opcode::Select || result.lane != ir::Lane::I32)
    return std::nullopt;
  const auto [condition, index, otherwise] = result.arguments;
  const std::array leaves = {expression[condition].arguments[0], expression[condition].arguments[1], index};
  const auto is_side = [&](ir::NodeId id) { return expression[id].opcode == Opcode::Side; };
  const std::optional<ir::Value> nowhere = expression.constant_value(otherwise);
  if (expression[condition].opcode != Opcode::Equal || !std::ranges::all_of(leaves, is_side) || !nowhere)
    return std::nullopt;

  const Interval indices = ir::node_ranges(graph, op)[index];
  const bool never_wins = reducer == ir::Reducer::Minimum ? *nowhere >= indices.max : *nowhere <= indices.min;
  if (!kIndices.contains(indices) || !never_wins) return std::nullopt;
  const auto side = [&](ir::NodeId id) { return op.sides[expression[id].value]; };
  return Candidates{side(leaves[0]), side(leaves[1]), side(index)};
}

// Null unless the operator takes a minimum or a maximum.
ir::Reduction* as_extreme(ir::Operator& op) {
  auto* core = std::get_if<ir::Reduction>(&op.core);
  return core != nullptr && core->reducer != ir::Reducer::Sum ? core : nullptr;
}

bool finds_extremes(const ir::Graph& graph, ir::Operator& op, const Candidates& candidates) {
  const ir::Reduction* core = as_extreme(op);
  const ElementType type = graph[candidates.input.tensor].type.element;
  return core != nullptr && core->input == candidates.input && ir::View{op.output, op.shape} == candidates.extremes &&
         op.expression.nodes.back().opcode == Opcode::Core && graph[op.output].type.element == type &&
         !is_float(type) && byte_size(type) <= 2;
}

void make_keys(ir::Graph& graph, ir::Operator& op, const Candidates& candidates, bool subtracts) {
  op.sides = {candidates.input, candidates.indices};
  op.expression = {};
  const Term index = {&graph, &op, op.expression.side(1)};
  const Term high = Term{&graph, &op, op.expression.side(0)} << kIndexBits;
  apply(subtracts ? Opcode::Subtract : Opcode::Add, high, index);
  const bool is_bytes = byte_size(graph[candidates.input.tensor].type.element) == 1;
  op.output = graph.add({"keys of " + op.name(), {is_bytes ? ElementType::I16 : ElementType::I32, op.shape}});
}

// The expression goes on from the index in its core's key.
void read_keys(const ir::Graph& graph, ir::Operator& op, bool subtracts) {
  const std::vector<ir::Node> nodes = std::exchange(op.expression.nodes, {});
  const Term core = {&graph, &op, op.expression.core()};
  const Term key = subtracts ? -core : core;
  const ir::Node index = {Opcode::Subtract, {key.node, (key >> kIndexBits << kIndexBits).node}};
  std::vector<ir::NodeId> new_ids;
  new_ids.reserve(nodes.size());
  for (const ir::Node& node : nodes)
    new_ids.push_back(op.expression.add(node.opcode == Opcode::Core ? index : node.renumbered(new_ids)));
}

// Says whether the three are a search. If so, the last two now do it without the first.
bool rewrite(ir::Graph& graph, ir::Operator& first, ir::Operator& map, ir::Operator& last) {
  ir::Reduction* best = as_extreme(last);
  if (best == nullptr || best->input != ir::View{map.output, map.shape}) return false;
  const std::optional<Candidates> candidates = match_candidates(graph, map, best->reducer);
  if (!candidates || candidates->input.shape != map.shape || !finds_extremes(graph, first, *candidates)) return false;
  if (const std::vector<int> reads = graph.count_reads(); reads[first.output] > 1 || reads[map.output] > 1)
    return false;

  const ir::Reducer reducer = as_extreme(first)->reducer;
  const bool subtracts = reducer != best->reducer;
  make_keys(graph, map, *candidates, subtracts);
  *best = {{map.output, map.shape}, reducer};
  read_keys(graph, last, subtracts);
  return true;
}

}  // namespace

void search_by_keys(ir::Graph& graph) {
  std::vector<ir::Operator>& operators = graph.operators;
  for (int64_t step = std::ssize(operators) - 3; step >= 0; --step) {
    if (rewrite(graph, operators[step], operators[step + 1], operators[step + 2]))
      operators.erase(operators.begin() + step);
  }
}

}  // namespace npu::backend
