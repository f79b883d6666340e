#include "codegen/highway/expression.h"

#include <algorithm>

#include "codegen/highway/scaling.h"
#include "codegen/highway/sides.h"
#include "codegen/ir/ranges.h"
#include "support/arithmetic/scalar.h"
#include "support/base/diagnostic.h"
#include "support/base/text.h"

namespace npu::highway {
namespace {

using ir::Opcode;

// A node's value is `vector + offset`. The addition waits until something needs it, because most offsets cancel: an
// i8 is stored with 128 added, and a ReLU layer's zero point is -128.
struct Value {
  std::string vector;
  int32_t offset = 0;
  std::vector<int32_t> known;  // If not empty, this is the value instead: one for all columns, or one for each.

  bool is_scalar() const { return known.size() == 1; }
};

class ExpressionWriter {
 public:
  ExpressionWriter(Builder& builder, const ir::Operator& op, int64_t columns, CoreAddsBias adds_bias)
      : builder_(builder),
        graph_(builder.graph()),
        op_(op),
        columns_(columns),
        adds_bias_(adds_bias),
        ranges_(ir::node_ranges(graph_, op)),
        floors_(node_floors(graph_, op, ranges_)) {}

  FusedExpression write() && {
    for (ir::NodeId id = 0; id <= op_.expression.result(); ++id) values_.push_back(write_node(id));
    const std::string result = stored_result();
    const std::string type = builder_.expression_type(
        format("{}\n  HWY_INLINE Vector operator()([[maybe_unused]] Vector core, [[maybe_unused]] Place at) const {{\n"
               "{}    return {};\n  }}\n",
               members_, statements_, result));
    return {format("{}{{{}}}", type, join(arguments_, ", ")), std::move(biases_)};
  }

 private:
  Value write_node(ir::NodeId id) {
    const ir::Node& node = op_.expression[id];
    switch (node.opcode) {
      case Opcode::Core:
        return {"core"};
      case Opcode::Constant:
        return {.known = {static_cast<int32_t>(node.value)}};
      case Opcode::Side:
        return read_side(op_.sides[node.value]);
      case Opcode::Table:
        return look_up(node);
      case Opcode::Add:
      case Opcode::Subtract:
        return add_or_subtract(node);
      case Opcode::Clamp:
        return clamp(id);
      case Opcode::Rescale:
        return rescale(id);
      default:
        return apply(node);
    }
  }

  Value read_side(const ir::View& side) {
    std::vector<int32_t> known = column_values(graph_, side, op_.shape, columns_);
    if (!known.empty()) return {.known = std::move(known)};

    constexpr std::string_view kReads[] = {"splat({}[0])", "splat({}[at.row])", "load({} + at.column)",
                                           "load({} + at.index)"};
    const ElementType element = graph_[side.tensor].type.element;
    const SideInput input = prepare_side(builder_, side, op_.shape, columns_);
    const std::string elements = pointer(stored_type(element), "side", input.pointer);
    return {define(npu::format(fmt::runtime(kReads[static_cast<int>(input.access)]), elements)),
            stored_offset(element)};
  }

  Value look_up(const ir::Node& node) {
    const ir::View& table = op_.sides[node.value];
    const Shape shape = {element_count(table.shape)};
    const std::vector<int32_t> entries = column_values(graph_, {table.tensor, shape}, shape, shape[0]);
    const std::string start = pointer("int32_t", "table", builder_.table("int32_t", entries));
    const std::string last = member("int32_t", "last", std::to_string(shape[0] - 1));
    return {define(format("look_up({}, {}, {})", start, last, vector(argument(node, 0))))};
  }

  Value add_or_subtract(const ir::Node& node) {
    const Value& a = argument(node, 0);
    const Value& b = argument(node, 1);
    if (is_bias(node)) {
      biases_ = b.known;
      return a;
    }
    if (!a.known.empty() || !b.is_scalar()) return apply(node);
    return {a.vector, static_cast<int32_t>(ir::compute(node.opcode, ir::Lane::I32, a.offset, b.known[0]))};
  }

  // Whether `node` adds a constant to the core's result, and nothing else sees that result.
  bool is_bias(const ir::Node& node) const {
    if (adds_bias_ == CoreAddsBias::No || node.opcode != Opcode::Add || argument(node, 1).known.empty()) return false;
    const auto is_core = [&](ir::NodeId id) { return op_.expression[id].opcode == Opcode::Core; };
    if (!is_core(node.arguments[0]) || is_core(op_.expression.result())) return false;
    int64_t reads = 0;
    for (const ir::Node& reader : op_.expression.nodes) {
      reads += std::count_if(reader.arguments.begin(), reader.arguments.begin() + arity(reader.opcode), is_core);
    }
    return reads == 1;
  }

  // Moves the bounds rather than the value, so that its offset can go on waiting.
  Value clamp(ir::NodeId id) {
    const ir::Node& node = op_.expression[id];
    const Value& x = argument(node, 0);
    const int64_t low = argument(node, 1).known[0];
    const int64_t high = argument(node, 2).known[0];
    const Interval range = ranges_[node.arguments[0]];
    const auto [least, greatest] = std::minmax({range.min, range.max, low, high});
    if (!x.known.empty() || !value_range(ElementType::I32).contains({least - x.offset, greatest - x.offset})) {
      return apply(node);
    }
    const bool store_clamps_low = id == op_.expression.result() && low <= floors_[id];
    const std::string raised = store_clamps_low ? x.vector : format("maximum({}, {})", x.vector, splat(low - x.offset));
    return {define(format("minimum({}, {})", raised, splat(high - x.offset))), x.offset};
  }

  Value rescale(ir::NodeId id) {
    const ir::Node& node = op_.expression[id];
    const Value& multiplier = argument(node, 1);
    const Value& shift = argument(node, 2);
    if (multiplier.known.empty() || shift.known.empty()) return apply(node);

    const auto [x, left] = without_shift_left(node.arguments[0]);
    const std::optional<ScalingPlan> plan =
        plan_scaling({ranges_[x], left, multiplier.known, shift.known, floors_[id] < 0});
    if (!plan) return apply(node);

    const std::string input = vector(values_[x]);
    const bool is_uniform = multiplier.is_scalar() && shift.is_scalar();
    const bool halves = is_uniform && multiplier.known[0] == 1 << 30 && shift.known[0] == 0;
    if (halves && left > 0) return {define(format("hn::Shl({}, {})", input, splat(left - 1)))};
    const std::string groups = pointer("highway::Scaling", "scaling", builder_.table("highway::Scaling", plan->groups));
    return {define(format("scale<{}, {}>({}, {}, {})", plan->shifts_left, plan->is_signed, input, groups,
                          is_uniform ? "0" : "at.column"))};
  }

  // Node `id` as another node and a count of bits that it is shifted left by.
  std::pair<ir::NodeId, int32_t> without_shift_left(ir::NodeId id) const {
    const ir::Node& node = op_.expression[id];
    if (node.opcode != Opcode::ShiftLeft) return {id, 0};
    const Value& count = argument(node, 1);
    if (!count.is_scalar() || scalar::shifts_everything_out(count.known[0])) return {id, 0};
    return {node.arguments[0], count.known[0]};
  }

  // Calls the twin of the opcode's scalar function.
  Value apply(const ir::Node& node) {
    std::vector<std::string> arguments(arity(node.opcode));
    for (int i = 0; i < arity(node.opcode); ++i) arguments[i] = vector(argument(node, i));
    return {define(format("{}({})", name(node.opcode), join(arguments, ", ")))};
  }

  // The store saturates, so nothing is left to do but to make an i8 unsigned without wrapping around.
  std::string stored_result() {
    const int32_t offset = -stored_offset(graph_[op_.output].type.element);
    Value result = values_.back();
    if (!result.known.empty()) result = {vector(result)};
    if (ranges_.back().max + offset > INT32_MAX) result = {format("minimum({}, splat(INT8_MAX))", vector(result))};
    return vector({result.vector, scalar::add(result.offset, offset)});
  }

  const Value& argument(const ir::Node& node, int index) const { return values_[node.arguments[index]]; }

  std::string vector(const Value& value) {
    if (value.is_scalar()) return splat(value.known[0]);
    if (!value.known.empty()) {
      return format("load({} + at.column)", pointer("int32_t", "constants", builder_.table("int32_t", value.known)));
    }
    return value.offset == 0 ? value.vector : format("add({}, {})", value.vector, splat(value.offset));
  }

  std::string splat(int64_t value) { return format("splat({})", member("int32_t", "constant", std::to_string(value))); }

  std::string pointer(std::string_view type, std::string_view role, std::string value) {
    return member(format("const {}*", type), role, std::move(value));
  }

  std::string member(std::string_view type, std::string_view role, std::string value) {
    std::string name = format("{}{}", role, arguments_.size());
    append(members_, "  {} {};\n", type, name);
    arguments_.push_back(std::move(value));
    return name;
  }

  std::string define(std::string_view code) {
    std::string name = format("v{}", values_.size());
    append(statements_, "    [[maybe_unused]] const Vector {} = {};\n", name, code);
    return name;
  }

  Builder& builder_;
  const ir::Graph& graph_;
  const ir::Operator& op_;
  int64_t columns_;
  CoreAddsBias adds_bias_;
  std::vector<Interval> ranges_;
  std::vector<int64_t> floors_;

  std::vector<Value> values_;  // One for each node so far.
  std::vector<int32_t> biases_;
  std::string members_;
  std::vector<std::string> arguments_;  // One for each member.
  std::string statements_;
};

}  // namespace

FusedExpression write_expression(Builder& builder, const ir::Operator& op, int64_t columns, CoreAddsBias adds_bias) {
  return ExpressionWriter(builder, op, columns, adds_bias).write();
}

}  // namespace npu::highway
