#include "codegen/highway/expression.h"

#include <algorithm>

#include "codegen/highway/last_table.h"
#include "codegen/highway/members.h"
#include "codegen/highway/plane_fit.h"
#include "codegen/highway/scaling.h"
#include "codegen/highway/sides.h"
#include "codegen/highway/windows.h"
#include "codegen/ir/ranges.h"
#include "support/arithmetic/scalar.h"
#include "support/base/format.h"
#include "support/base/text.h"

namespace npu::highway {
namespace {

using ir::Lane;
using ir::Opcode;

constexpr std::string_view kVectorTypes[] = {"Vector", "Longs", "Floats"};

std::string_view vector_type(Lane lane) { return kVectorTypes[static_cast<int>(lane)]; }

// An i32 node's value is `vector + offset`. The addition waits until something needs it, because most offsets cancel:
// an i8 is usually stored with 128 added, and a ReLU layer's zero point is -128.
struct Value {
  std::string vector;
  int32_t offset = 0;
  std::vector<ir::Value> known;  // If not empty, this is the value instead: one for all columns, or one for each.
  Lane lane = Lane::I32;

  bool is_scalar() const { return known.size() == 1; }
};

class ExpressionWriter {
 public:
  ExpressionWriter(Builder& builder, const ir::Operator& op, const Setting& setting)
      : builder_(builder),
        op_(op),
        setting_(setting),
        ranges_(ir::node_ranges(builder.graph(), op)),
        windows_(node_windows(op.expression, setting.encoding.type, ranges_)),
        members_(builder) {}

  FusedExpression write(ByteSpan last_table = {}) && {
    members_.output(setting_.encoding, setting_.output);
    if (!last_table.empty()) members_.last_table(last_table);
    for (ir::NodeId id = 0; id <= op_.expression.result(); ++id) {
      values_.push_back(write_node(id));
      values_.back().lane = op_.expression[id].lane;
    }
    const std::string result = stored_result();
    const Lane core = setting_.stored_core ? Lane::I32 : ir::core_lane(builder_.graph(), op_.core);
    const std::string type = builder_.expression_type(
        format("  using Core = {};\n  const Task& task;\n{}\n"
               "  HWY_INLINE {} operator()([[maybe_unused]] Core core, [[maybe_unused]] Place at) const {{\n"
               "{}    return {};\n  }}\n",
               vector_type(core), members_.declarations(), vector_type(values_.back().lane), statements_, result));
    return {type, members_.arguments(), std::move(biases_)};
  }

 private:
  Value write_node(ir::NodeId id) {
    const ir::Node& node = op_.expression[id];
    switch (node.opcode) {
      case Opcode::Core:
        return setting_.stored_core ? read({*setting_.stored_core, Access::ByElement}, {element_type(node.lane)})
                                    : Value{"core"};
      case Opcode::Constant:
        return {.known = {node.value}};
      case Opcode::Side:
        return read_side(op_.sides[node.value]);
      case Opcode::Table:
        return look_up(node);
      case Opcode::Convert:
        return {define(format("to_{}({})", name(node.lane), vector(argument(node, 0))))};
      case Opcode::Add:
      case Opcode::Subtract:
        return node.lane == Lane::I32 ? add_or_subtract(node) : apply(node);
      case Opcode::Clamp:
        return node.lane == Lane::I32 ? clamp(id) : apply(node);
      case Opcode::Rescale:
      case Opcode::RescaleOnce:
        return or_plane(id, rescale(id));
      default:
        return apply(node);
    }
  }

  Value read_side(const ir::View& side) {
    std::vector<ir::Value> known = column_values(builder_.graph(), side, op_.shape, setting_.columns);
    if (!known.empty()) return {.known = std::move(known)};
    return read(prepare_side(builder_, side, op_.shape, setting_.columns), builder_.encoding(side.tensor));
  }

  Value read(const SideInput& input, Encoding encoding) {
    constexpr std::string_view kReads[] = {"splat({0}[0])", "splat({0}[{1}.row])", "load({0} + at.column)",
                                           "load({0} + {1}.index)"};
    const std::string elements = members_.pointer(stored_type(encoding), "side", input.address);
    std::string place = input.rows ? broadcast_place(*input.rows) : "at";
    if (input.picks) place = picked_place(place, *input.picks);
    const std::string_view form = kReads[static_cast<int>(input.access)];
    return {define(npu::format(fmt::runtime(form), elements, place)), encoding.offset};
  }

  std::string broadcast_place(RowPattern rows) {
    const std::array numbers = {members_.divisor(rows.repeat), members_.divisor(rows.period),
                                members_.number(Lane::I32, setting_.columns)};
    return format("broadcast_place(at, {})", join(numbers, ", "));
  }

  std::string picked_place(std::string_view place, const ir::Gather& gather) {
    const std::array arguments = {members_.pointer("int32_t", "indices", builder_.tensor(gather.indices.tensor)),
                                  members_.divisor(gather.indices.shape[0]),
                                  members_.number(Lane::I32, gather.input.shape[1]),
                                  members_.number(Lane::I32, setting_.columns)};
    return format("picked_place({}, {})", place, join(arguments, ", "));
  }

  Value look_up(const ir::Node& node) {
    const ir::View& table = op_.sides[node.value];
    const int64_t size = element_count(table.shape);
    const std::vector<ir::Value> entries = column_values(builder_.graph(), {table.tensor, {size}}, {size}, size);
    const Interval indices = ranges_[node.arguments[0]];
    if (byte_size(builder_.element(table)) == 1 && indices.max - indices.min < ByteTable::kEntries &&
        argument(node, 0).known.empty()) {
      return look_up_byte(entries, usual_encoding(builder_.element(table)).offset, argument(node, 0), indices);
    }
    const std::string start = members_.array("table", node.lane, entries);
    const std::string last = members_.number(Lane::I32, size - 1);
    return {define(format("look_up({}, {}, {})", start, last, vector(argument(node, 0))))};
  }

  // The table is laid out by the low byte of the index's vector, which saves adding the offset and clamping.
  Value look_up_byte(std::span<const ir::Value> entries, int32_t offset, const Value& index, Interval indices) {
    ByteTable table = {};
    for (int64_t i = indices.min; i <= indices.max; ++i) {
      const auto slot = static_cast<uint8_t>(i - index.offset);
      table.words[slot] = table.bytes[slot] = entries[std::clamp<int64_t>(i, 0, std::ssize(entries) - 1)] - offset;
    }
    const std::string start = members_.pointer("highway::ByteTable", "table", builder_.constant(std::vector{table}));
    return {define(format("look_up({}, {})", start, index.vector)), offset};
  }

  Value add_or_subtract(const ir::Node& node) {
    const Value& a = argument(node, 0);
    const Value& b = argument(node, 1);
    if (is_bias(node)) {
      biases_ = b.known;
      return a;
    }
    if (!a.known.empty() || !b.is_scalar()) return apply(node);
    return {a.vector, static_cast<int32_t>(ir::compute(node.opcode, Lane::I32, a.offset, b.known[0]))};
  }

  // Whether `node` adds a constant to the core's result, and nothing else sees that result.
  bool is_bias(const ir::Node& node) const {
    if (!setting_.core_adds_bias || node.opcode != Opcode::Add || argument(node, 1).known.empty()) return false;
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
    const bool is_stored = id == op_.expression.result();
    const bool store_clamps_low = is_stored && low <= windows_[id].min;
    const bool store_clamps_high =
        is_stored && high >= value_range(setting_.encoding.type).max && !wraps_in_storage(range);
    std::string code = x.vector;
    if (!store_clamps_low) code = format("maximum({}, {})", code, splat(low - x.offset));
    if (!store_clamps_high) code = format("minimum({}, {})", code, splat(high - x.offset));
    return {define(code), x.offset};
  }

  Value rescale(ir::NodeId id) {
    const ir::Node& node = op_.expression[id];
    const Value& multiplier = argument(node, 1);
    const Value& shift = argument(node, 2);
    if (multiplier.known.empty() || shift.known.empty()) return apply(node);

    const auto [x, left] = without_shift_left(node.arguments[0]);
    const std::optional<ScalingPlan> plan =
        plan_scaling({ranges_[x], left, multiplier.known, shift.known, node.opcode == Opcode::Rescale, windows_[id]});
    if (!plan) return apply(node);

    const std::string input = vector(values_[x]);
    const bool is_uniform = multiplier.is_scalar() && shift.is_scalar();
    const bool halves = is_uniform && multiplier.known[0] == 1 << 30 && shift.known[0] == 0;
    if (halves && left > 0) return {define(format("hn::Shl({}, {})", input, splat(left - 1)))};
    const std::string groups = members_.pointer("highway::Scaling", "scaling", builder_.constant(plan->groups));
    const std::string function =
        plan->has_lines ? format("scale_by_line<{}, {}, {}>", plan->shifts_left, plan->is_signed, windows_[id].min < 0)
                        : format("scale<{}, {}>", plan->shifts_left, plan->is_signed);
    return {define(format("{}({}, {}, {})", function, input, groups, is_uniform ? "0" : "at.column"))};
  }

  // The search for a plane takes milliseconds, so it is only for many results.
  Value or_plane(ir::NodeId id, const Value& plain) {
    constexpr int64_t kFewestResults = 1024;
    if (element_count(op_.shape) < kFewestResults) return plain;
    std::vector<int32_t> offsets(values_.size());
    std::ranges::transform(values_, offsets.begin(), &Value::offset);
    const std::optional<Plane> plane = fit_plane(op_.expression, id, windows_[id], ranges_, offsets);
    if (!plane) return plain;

    std::vector<std::string> arguments;
    for (size_t i = 0; i < plane->inputs.size(); ++i) {
      Value input = values_[plane->inputs[i]];
      input.offset = 0;
      arguments.push_back(vector(input));
      arguments.push_back(splat(ir::from_float(plane->slopes[i]), Lane::F32));
    }
    arguments.push_back(splat(ir::from_float(plane->intercept), Lane::F32));
    return {define(format("plane({}, {})", join(arguments, ", "), plain.vector))};
  }

  struct Shifted {
    ir::NodeId x;
    int32_t left;
  };

  Shifted without_shift_left(ir::NodeId id) const {
    const ir::Node& node = op_.expression[id];
    if (node.opcode != Opcode::ShiftLeft) return {id, 0};
    const Value& count = argument(node, 1);
    if (!count.is_scalar() || scalar::shifts_everything_out(count.known[0])) return {id, 0};
    return {node.arguments[0], static_cast<int32_t>(count.known[0])};
  }

  // Calls the twin of the opcode's scalar function.
  Value apply(const ir::Node& node) {
    std::vector<std::string> arguments(arity(node.opcode));
    for (int i = 0; i < arity(node.opcode); ++i) arguments[i] = vector(argument(node, i));
    return {define(format("{}({})", name(node.opcode), join(arguments, ", ")))};
  }

  bool wraps_in_storage(Interval values) const { return values.max - setting_.encoding.offset > INT32_MAX; }

  // The store saturates, so nothing is left to do but to make an i8 unsigned without wrapping around.
  std::string stored_result() {
    Value result = values_.back();
    if (result.lane != Lane::I32) return vector(result);
    if (!result.known.empty()) result = {vector(result)};
    if (wraps_in_storage(ranges_.back())) result = {format("minimum({}, splat(INT8_MAX))", vector(result))};
    return vector({result.vector, scalar::subtract(result.offset, setting_.encoding.offset)});
  }

  const Value& argument(const ir::Node& node, int index) const { return values_[node.arguments[index]]; }

  std::string vector(const Value& value) {
    if (value.is_scalar()) return splat(value.known[0], value.lane);
    if (!value.known.empty()) {
      return format("load({} + at.column)", members_.array("constants", value.lane, value.known));
    }
    return value.offset == 0 ? value.vector : format("add({}, {})", value.vector, splat(value.offset));
  }

  std::string splat(ir::Value value, Lane lane = Lane::I32) {
    return format("splat({})", members_.number(lane, value));
  }

  std::string define(std::string_view code) {
    std::string name = format("v{}", definitions_++);
    append(statements_, "    [[maybe_unused]] const auto {} = {};\n", name, code);
    return name;
  }

  Builder& builder_;
  const ir::Operator& op_;
  const Setting& setting_;
  std::vector<Interval> ranges_;
  std::vector<Interval> windows_;

  std::vector<Value> values_;  // One for each node so far.
  std::vector<ir::Value> biases_;
  Members members_;
  std::string statements_;
  int definitions_ = 0;
};

}  // namespace

FusedExpression write_expression(Builder& builder, const ir::Operator& op, const Setting& setting) {
  const std::optional<LastTable> split = split_last_table(builder.graph(), op, setting.encoding);
  if (!split) return ExpressionWriter(builder, op, setting).write();
  Setting for_indices = setting;
  for_indices.encoding = {ElementType::U8};
  return ExpressionWriter(builder, split->indices, for_indices).write(split->entries);
}

}  // namespace npu::highway
