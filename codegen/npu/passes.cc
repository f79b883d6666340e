// Matching runs backwards from the result: each stage peels off the nodes that it can compute, and whatever they read
// becomes an earlier pass. A stage costs nothing, so a node with several readers is simply peeled for each. No
// stage takes the root of a pattern of several operations: the description has an instruction for just that.

#include "codegen/npu/passes.h"

#include <algorithm>
#include <map>

#include "codegen/npu/selection.h"
#include "support/base/diagnostic.h"

namespace npu::backend {
namespace {

using ir::NodeId;
using ir::Opcode;

class Selector {
 public:
  Selector(const isa::Isa& isa, const ir::Graph& graph, const ir::Operator& op) : isa_(isa), graph_(graph), op_(op) {
    for (int axis = 0; axis < std::ssize(op.shape); ++axis) all_axes_ |= op.shape[axis] > 1 ? 1U << axis : 0;
    copy_expression();
    matches_ = match_patterns(isa, expression_);
  }

  PassList run() {
    add_pass(result_);
    passes_.list.back().result.axes = all_axes_;
    share_temporaries();
    return std::move(passes_);
  }

 private:
  // A rescale whose factors suit no stage is spelled out as its three steps.
  void copy_expression() {
    std::vector<NodeId> ids;
    ir::Expression& e = expression_;
    for (const ir::Node& original : op_.expression.nodes) {
      const ir::Node node = original.renumbered(ids);
      const auto [x, multiplier, shift] = node.arguments;
      if (node.opcode != Opcode::Rescale || (is_factor(multiplier, ElementType::I32, limits_.multipliers) &&
                                             is_factor(shift, ElementType::I8, limits_.output_shifts))) {
        ids.push_back(e.add(node));
        continue;
      }
      const NodeId zero = e.constant(0);
      const NodeId left = e.apply(Opcode::Maximum, shift, zero);
      const NodeId right = e.apply(Opcode::Subtract, left, shift);
      const NodeId product = e.apply(Opcode::MultiplyHigh, e.apply(Opcode::ShiftLeft, x, left), multiplier);
      ids.push_back(e.apply(Opcode::ShiftRightRounding, product, right));
    }
    result_ = ids.back();
  }

  bool is_factor(NodeId id, ElementType type, Interval allowed) const {
    const std::optional<int32_t> constant = expression_.constant_value(id);
    return constant ? allowed.contains(*constant) : channel_side(id, type).has_value();
  }

  bool roots_pattern(NodeId id) const { return matches_[id] && matches_[id]->operations > 1; }
  bool can_peel(NodeId id, Opcode opcode) const { return expression_[id].opcode == opcode && !roots_pattern(id); }

  // The side input that `id` reads, if it holds one value of `type` for each channel.
  std::optional<int> channel_side(NodeId id, ElementType type) const {
    const ir::Node& node = expression_[id];
    if (node.opcode != Opcode::Side) return std::nullopt;
    const ir::View& side = op_.sides[node.value];
    const bool is_per_channel = element_count(side.shape) == op_.shape.back() && side.shape.back() == op_.shape.back();
    if (!is_per_channel || graph_[side.tensor].type.element != type) return std::nullopt;
    return node.value;
  }

  // If `id` is `opcode(x, constant)` with the constant in `allowed`, gives the constant and moves `id` on to x.
  std::optional<int32_t> peel(NodeId& id, Opcode opcode, Interval allowed) const {
    const ir::Node& node = expression_[id];
    if (!can_peel(id, opcode)) return std::nullopt;
    const std::optional<int32_t> constant = expression_.constant_value(node.arguments[1]);
    if (!constant || !allowed.contains(*constant)) return std::nullopt;
    id = node.arguments[0];
    return constant;
  }

  int32_t peel_addend(NodeId& id) const {
    if (const auto addend = peel(id, Opcode::Add, limits_.zero_points)) return *addend;
    return -peel(id, Opcode::Subtract, limits_.zero_points).value_or(0);
  }

  OutputStage peel_output_stage(NodeId& id) const {
    OutputStage stage;
    if (const ir::Node& node = expression_[id]; can_peel(id, Opcode::Clamp)) {
      stage.bounds = {expression_[node.arguments[1]].value, expression_[node.arguments[2]].value};
      id = node.arguments[0];
    }
    stage.zero = peel_addend(id);
    if (const ir::Node& node = expression_[id]; can_peel(id, Opcode::Rescale)) {
      stage.multiplier = expression_.constant_value(node.arguments[1]);
      stage.multipliers = channel_side(node.arguments[1], ElementType::I32);
      stage.shift = expression_.constant_value(node.arguments[2]).value_or(0);
      stage.shifts = channel_side(node.arguments[2], ElementType::I8);
      id = node.arguments[0];
    } else {
      stage.shift = -peel(id, Opcode::ShiftRightRounding, {0, limits_.output_shifts.max}).value_or(0);
      stage.multiplier = peel(id, Opcode::MultiplyHigh, limits_.multipliers);
    }
    return stage;
  }

  // Leaves the stage's source to be filled in.
  InputStage peel_input_stage(NodeId& id, bool takes_bias) const {
    InputStage stage;
    const ir::Node& node = expression_[id];
    const auto shift = node.opcode == Opcode::Rescale ? expression_.constant_value(node.arguments[2]) : std::nullopt;
    if (shift && limits_.input_shifts.contains(std::abs(*shift)))
      stage.multiplier = peel(id, Opcode::Rescale, limits_.multipliers);
    if (stage.multiplier) {
      stage.left = std::max<int64_t>(*shift, 0);
      stage.right = std::max<int64_t>(-*shift, 0);
    } else {
      stage.right = peel(id, Opcode::ShiftRightRounding, limits_.input_shifts).value_or(0);
      stage.multiplier = peel(id, Opcode::MultiplyHigh, limits_.multipliers);
    }
    if (stage.left == 0) stage.left = peel(id, Opcode::ShiftLeft, limits_.input_shifts).value_or(0);
    stage.zero = -peel_addend(id);
    if (const ir::Node& sum = expression_[id]; takes_bias && can_peel(id, Opcode::Add)) {
      stage.bias = channel_side(sum.arguments[1], ElementType::I32);
      if (stage.bias) id = sum.arguments[0];
    }
    return stage;
  }

  InputStage input(NodeId id, bool takes_bias) {
    InputStage stage = peel_input_stage(id, takes_bias);
    stage.source = source(id);
    return stage;
  }

  // Whether `id` is best computed by the pass's operation, and not by its first input stage or an earlier pass.
  bool needs_operation(NodeId id) const {
    if (roots_pattern(id)) return true;
    const Opcode opcode = expression_[id].opcode;
    NodeId rest = id;
    peel_input_stage(rest, true);
    return rest == id && ir::arity(opcode) > 0 && opcode != Opcode::Clamp && opcode != Opcode::Rescale;
  }

  Match operation_at(NodeId id) const {
    if (!needs_operation(id)) return {&select(isa_, "copy(a)"), {id}};
    if (!matches_[id]) fail("no instruction of '{}' computes '{}'", isa_.name, ir::name(expression_[id].opcode));
    return *matches_[id];
  }

  Source add_pass(NodeId id) {
    const OutputStage output = peel_output_stage(id);
    const Match match = operation_at(id);
    Pass pass{.instruction = match.instruction, .constants = match.numbers, .table = match.table, .output = output};
    for (const std::optional<NodeId>& node : match.inputs) {
      if (node) pass.inputs.push_back(input(*node, pass.inputs.empty()));
    }
    pass.result = {Source::Kind::Temporary, static_cast<int>(passes_.list.size())};
    for (const InputStage& stage : pass.inputs) pass.result.axes |= stage.source.axes;
    if (pass.has_channel_constants()) pass.result.axes |= all_axes_ & 1U << (op_.shape.size() - 1);
    return passes_.list.emplace_back(std::move(pass)).result;
  }

  Source source(NodeId id) {
    const ir::Node& node = expression_[id];
    if (node.opcode == Opcode::Core) return {Source::Kind::Core, 0, all_axes_};
    if (node.opcode == Opcode::Side) {
      Source side{Source::Kind::Side, static_cast<int>(node.value)};
      const Shape& shape = op_.sides[node.value].shape;
      for (int axis = 0; axis < std::ssize(shape); ++axis) side.axes |= shape[axis] > 1 ? 1U << axis : 0;
      return side;
    }
    if (!computed_.contains(id)) {
      const Source made = node.opcode == Opcode::Constant ? number(node.value) : add_pass(id);
      computed_[id] = made;
    }
    return computed_[id];
  }

  Source number(int32_t value) {
    passes_.numbers.push_back(value);
    return {Source::Kind::Number, static_cast<int>(passes_.numbers.size()) - 1};
  }

  // Until now each pass had a temporary of its own. One is free again once its last reader has its own.
  void share_temporaries() {
    std::vector<Pass>& list = passes_.list;
    std::vector<size_t> last_reader(list.size());
    for (size_t i = 0; i < list.size(); ++i) {
      for (const InputStage& stage : list[i].inputs) {
        if (stage.source.kind == Source::Kind::Temporary) last_reader[stage.source.index] = i;
      }
    }
    std::vector<size_t> busy_through;
    for (size_t i = 0; i < list.size(); ++i) {
      for (InputStage& stage : list[i].inputs) {
        if (stage.source.kind == Source::Kind::Temporary) stage.source = list[stage.source.index].result;
      }
      if (i + 1 == list.size()) break;
      const size_t free =
          std::ranges::find_if(busy_through, [&](size_t last) { return last < i; }) - busy_through.begin();
      busy_through.resize(std::max(busy_through.size(), free + 1));
      busy_through[free] = last_reader[i];
      list[i].result.index = static_cast<int>(free);
    }
    passes_.temporaries = static_cast<int>(busy_through.size());
  }

  const isa::Isa& isa_;
  const ir::Graph& graph_;
  const ir::Operator& op_;
  Limits limits_{isa_};
  ir::Expression expression_;
  std::vector<std::optional<Match>> matches_;  // For each node.
  NodeId result_ = 0;
  uint32_t all_axes_ = 0;
  std::map<NodeId, Source> computed_;
  PassList passes_;
};

}  // namespace

PassList select_passes(const isa::Isa& isa, const ir::Graph& graph, const ir::Operator& op) {
  return Selector(isa, graph, op).run();
}

}  // namespace npu::backend
