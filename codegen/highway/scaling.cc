#include "codegen/highway/scaling.h"

#include <algorithm>

namespace npu::highway {
namespace {

bool fits_32_bits(Interval values) { return value_range(ElementType::I32).contains(values); }

// The floor that `node`, whose own is `floor`, allows its first argument.
int64_t argument_floor(const ir::Expression& expression, const ir::Node& node, int64_t floor, Interval argument) {
  if (node.lane != ir::Lane::I32) return INT32_MIN;
  if (node.opcode != ir::Opcode::Clamp && node.opcode != ir::Opcode::Add) return INT32_MIN;
  const std::optional<ir::Value> second = expression.constant_value(node.arguments[1]);
  if (!second) return INT32_MIN;
  if (node.opcode == ir::Opcode::Clamp) return std::max<int64_t>(floor, *second);
  return fits_32_bits({argument.min + *second, argument.max + *second}) ? floor - *second : INT32_MIN;
}

}  // namespace

std::vector<int64_t> node_floors(const ir::Expression& expression, ElementType output,
                                 std::span<const Interval> ranges) {
  std::vector<int64_t> floors(ranges.size(), INT32_MAX);
  floors.back() = ir::lane_of(output) == ir::Lane::I32 ? value_range(output).min : INT32_MIN;
  for (ir::NodeId id = expression.result(); id >= 0; --id) {
    const ir::Node& node = expression[id];
    for (int i = 0; i < arity(node.opcode); ++i) {
      const ir::NodeId argument = node.arguments[i];
      const int64_t allowed = i == 0 ? argument_floor(expression, node, floors[id], ranges[argument]) : INT32_MIN;
      floors[argument] = std::min(floors[argument], allowed);
    }
  }
  return floors;
}

std::optional<ScalingPlan> plan_scaling(const Rescale& rescale) {
  const int64_t columns = std::max(std::ssize(rescale.multipliers), std::ssize(rescale.shifts));
  ScalingPlan plan = {std::vector<Scaling>(ceil_div(columns, kColumnGroup))};
  plan.is_signed =
      rescale.rounds_twice && rescale.negatives_matter && rescale.x.min < 0 && std::ranges::min(rescale.shifts) < 0;

  for (int64_t column = 0; column < round_up(columns, kColumnGroup); ++column) {
    const int32_t multiplier = rescale.multipliers[column % rescale.multipliers.size()];
    const int32_t shift = rescale.shifts[column % rescale.shifts.size()];
    const int32_t right = std::max(-shift, 0);
    if (multiplier < 0 || (plan.is_signed && right == 0)) return std::nullopt;

    // The kernel keeps the product from bit 32 up. Doubling x brings bit 31 there too, for those that need it.
    const int32_t doubling = plan.is_signed || right == 0 ? 1 : 0;
    const int32_t left = rescale.left + std::max(shift, 0) + doubling;
    if (left > 31 || !fits_32_bits({rescale.x.min << left, rescale.x.max << left})) return std::nullopt;
    plan.shifts_left |= left > 0;

    const int64_t halves = (int64_t{1} << (30 + right)) + (rescale.rounds_twice && right > 0 ? 1 << 30 : 0);
    Scaling& group = plan.groups[column / kColumnGroup];
    const int64_t lane = column % kColumnGroup;
    (lane % 2 == 0 ? group.even_multipliers : group.odd_multipliers)[lane / 2] = multiplier;
    (lane % 2 == 0 ? group.even_addends : group.odd_addends)[lane / 2] = halves << doubling;
    group.left[lane] = left;
    group.right[lane] = right + doubling - 1;
  }
  return plan;
}

}  // namespace npu::highway
