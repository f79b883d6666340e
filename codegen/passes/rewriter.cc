#include "codegen/passes/rewriter.h"

#include <algorithm>
#include <utility>

#include "codegen/reference/interpreter.h"
#include "support/base/format.h"

namespace npu::passes {

Rewriter::Rewriter(ir::Graph& graph)
    : graph_(graph),
      makers_(graph.tensors.size(), -1),
      reads_(graph.tensors.size()),
      other_reads_(graph.tensors.size()) {
  for (const ir::TensorId id : graph.results()) reads_[id] = other_reads_[id] = 1;
  for (const ir::Operator& op : graph.operators) count_reads(op, 1);
}

void Rewriter::apply(ir::Graph& graph, Rule rule) {
  Rewriter rewriter(graph);
  for (ir::Operator& op : std::exchange(graph.operators, {})) {
    rule(rewriter, op);
    rewriter.append(std::move(op));
  }
  for (ir::Operator& op : rewriter.done_) {
    if (rewriter.reads_[op.output] > 0) graph.operators.push_back(std::move(op));
  }
}

const ir::Operator* Rewriter::maker(ir::TensorId id) const { return makers_[id] < 0 ? nullptr : &done_[makers_[id]]; }

std::optional<ir::Arrangement> Rewriter::arrangement(ir::TensorId id) const {
  const ir::Operator* op = maker(id);
  const auto* move = op == nullptr ? nullptr : std::get_if<ir::Move>(&op->core);
  return move == nullptr || move->pieces.size() > kMaxPieces ? std::nullopt : ir::arrangement_of(*op);
}

bool Rewriter::is_private(ir::TensorId id, const ir::Operator& reader) const {
  return std::ranges::count(reader.reads(), id, &ir::View::tensor) == reads_[id];
}

ir::View Rewriter::add(ir::Operator op, ElementType type, ir::TensorId beside, std::string_view role) {
  op.output = add_tensor({type, op.shape}, beside, role);
  ir::View view = {op.output, op.shape};
  if (std::ranges::all_of(op.reads(), [&](const ir::View* read) { return graph_[read->tensor].constant != nullptr; })) {
    graph_.tensors[op.output].constant = reference::fold(graph_, op);
  } else {
    count_reads(op, 1);
    append(std::move(op));
  }
  return view;
}

ir::View Rewriter::add(Array constant, ir::TensorId beside, std::string_view role) {
  const ir::TensorId id = add_tensor(constant.type, beside, role);
  graph_.tensors[id].constant = std::make_shared<const Bytes>(std::move(constant.data));
  return {id, constant.type.shape};
}

ir::TensorId Rewriter::add_tensor(const TensorType& type, ir::TensorId beside, std::string_view role) {
  makers_.push_back(-1);
  reads_.push_back(0);
  other_reads_.push_back(0);
  return graph_.add({format("{}/{}", graph_[beside].name, role), type});
}

void Rewriter::replace(ir::Operator& op, ir::Operator replacement) {
  replacement.output = op.output;
  count_reads(replacement, 1);
  release(std::exchange(op, std::move(replacement)));
}

void Rewriter::append(ir::Operator op) {
  makers_[op.output] = std::ssize(done_);
  done_.push_back(std::move(op));
}

void Rewriter::count_reads(const ir::Operator& op, int change) {
  for (const ir::View* view : op.reads()) {
    reads_[view->tensor] += change;
    if (!std::holds_alternative<ir::Move>(op.core)) other_reads_[view->tensor] += change;
  }
}

void Rewriter::release(ir::Operator op) {
  std::vector<ir::Operator> dropped;
  for (dropped.push_back(std::move(op)); !dropped.empty();) {
    const ir::Operator next = std::move(dropped.back());
    dropped.pop_back();
    count_reads(next, -1);
    for (const ir::View* view : next.reads()) {
      if (reads_[view->tensor] > 0 || makers_[view->tensor] < 0) continue;
      dropped.push_back(std::exchange(done_[std::exchange(makers_[view->tensor], -1)], {.output = view->tensor}));
    }
  }
}

ir::Operator make_move(std::vector<std::string> sources, ir::Arrangement arrangement, ElementType type) {
  ir::Operator op = {std::move(sources), ir::Move{std::move(arrangement.pieces)}, std::move(arrangement.shape)};
  op.expression.core(ir::lane_of(type));
  return op;
}

std::optional<ir::TensorId> copied_tensor(const ir::Graph& graph, const ir::Operator& op) {
  if (const auto* move = std::get_if<ir::Move>(&op.core)) {
    const ir::Piece& piece = move->pieces[0];
    return move->pieces.size() == 1 && ir::keeps_order(piece) ? std::optional(piece.input.tensor) : std::nullopt;
  }
  const ir::Node& result = op.expression.nodes.back();
  if (result.opcode != ir::Opcode::Side) return std::nullopt;
  const ir::View& side = op.sides[result.value];
  if (side.shape != op.shape || graph[side.tensor].type.element != graph[op.output].type.element) return std::nullopt;
  return side.tensor;
}

std::vector<std::string> join_sources(std::vector<std::string> earlier, const std::vector<std::string>& later) {
  constexpr size_t kMaxSources = 128;
  for (const std::string& source : later) {
    if (std::ranges::find(earlier, source) != earlier.end()) continue;
    if (earlier.size() >= kMaxSources) earlier.pop_back();
    earlier.push_back(source);
  }
  return earlier;
}

bool sides_vary_along(const ir::Operator& op, size_t axis) {
  return std::ranges::any_of(op.expression.nodes, [&](const ir::Node& node) {
    return node.opcode == ir::Opcode::Side && op.sides[node.value].shape[axis] > 1;
  });
}

}  // namespace npu::passes
