#include "runtime/fuzz/random_expression.h"

namespace npu::fuzz {
namespace {

using ir::Lane;
using ir::NodeId;
using ir::Opcode;

constexpr Interval kShifts = {-31, 31};

NodeId any_shift(GraphMaker& make, ir::Operator& op) {
  if (make.random.one_in(3)) return op.expression.constant(make.any_value(kShifts));
  return read_side(make, op, make.whole(make.constant({ElementType::I8, make.broadcast_from(op.shape)}, kShifts)));
}

NodeId look_up_in_any_table(GraphMaker& make, ir::Operator& op, NodeId x) {
  const Lane lane = op.expression[x].lane;
  op.sides.push_back(make.whole(make.constant({any_type(make, lane), {make.random.pick({1, 17, 256, 300})}})));
  return op.expression.table(static_cast<int>(op.sides.size()) - 1, to_lane(op, x, Lane::I32), lane);
}

}  // namespace

ElementType any_type(GraphMaker& make, Lane lane) {
  if (lane == Lane::I32)
    return make.random.pick({ElementType::I8, ElementType::U8, ElementType::I16, ElementType::I32});
  return lane == Lane::F32 && make.random.one_in(4) ? ElementType::BF16 : element_type(lane);
}

std::vector<Opcode> operations_in(Lane lane) {
  std::vector<Opcode> opcodes;
  for (int i = 0; i < ir::kOpcodeCount; ++i) {
    if (const auto opcode = static_cast<Opcode>(i); arity(opcode) > 0 && works_in(opcode, lane))
      opcodes.push_back(opcode);
  }
  return opcodes;
}

NodeId read_side(GraphMaker& make, ir::Operator& op, const ir::View& side) {
  op.sides.push_back(side);
  return op.expression.side(static_cast<int>(op.sides.size()) - 1, ir::lane_of(make.type(side)));
}

NodeId extreme_constant(GraphMaker& make, ir::Operator& op, Lane lane) {
  return op.expression.constant(make.extreme_value(element_type(lane)), lane);
}

NodeId to_lane(ir::Operator& op, NodeId x, Lane lane) {
  return op.expression[x].lane == lane ? x : op.expression.convert(x, lane);
}

NodeId apply_with_any_arguments(GraphMaker& make, ir::Operator& op, Opcode opcode, NodeId a,
                                const std::function<NodeId(Lane)>& operand) {
  ir::Expression& expression = op.expression;
  const Lane lane = expression[a].lane;
  const auto number = [&](Interval range) {
    return expression.constant(ir::convert(make.any_value(range), Lane::I32, lane), lane);
  };
  std::array<NodeId, 3> arguments = {a};
  switch (opcode) {
    case Opcode::Clamp:
      arguments = {a, number(lane == Lane::F32 ? Interval{-3, 0} : Interval{-(1 << 30), 0}), number({0, 300})};
      break;
    case Opcode::Convert:
      return expression.convert(operand(static_cast<Lane>((static_cast<int>(lane) + make.random.between(1, 2)) % 3)),
                                lane);
    case Opcode::Table:
      return look_up_in_any_table(make, op, a);
    case Opcode::Rescale:
    case Opcode::RescaleOnce:
      arguments = {a, operand(lane), any_shift(make, op)};
      break;
    case Opcode::RescaleWide:
      arguments = {operand(Lane::I64), a, any_shift(make, op)};
      break;
    case Opcode::ShiftLeft:
    case Opcode::ShiftRight:
    case Opcode::ShiftLeftSaturating:
    case Opcode::ShiftRightRounding:  // Most counts should shift something.
      arguments[1] = make.random.one_in(2) ? number({0, lane == Lane::I32 ? 31 : 63}) : operand(lane);
      break;
    default:
      for (int i = 1; i < arity(opcode); ++i) arguments[i] = operand(lane);
  }
  return expression.apply(opcode, arguments[0], arguments[1], arguments[2]);
}

void add_any_expression(GraphMaker& make, ir::Operator& op, int64_t steps) {
  const auto operand = [&](Lane lane) {
    if (make.random.one_in(4))
      return to_lane(op, static_cast<NodeId>(make.random.between(0, op.expression.result())), lane);
    if (make.random.one_in(4)) return extreme_constant(make, op, lane);
    return read_side(
        make, op,
        make.operand({any_type(make, lane), make.random.one_in(3) ? op.shape : make.broadcast_from(op.shape)}));
  };
  const Lane lane = op.expression.nodes.back().lane;
  const std::vector<Opcode> choices = operations_in(lane);
  for (int64_t step = 0; step < steps; ++step) {
    const NodeId before = op.expression.result();
    const Opcode opcode = make.random.pick(choices);
    const NodeId after =
        apply_with_any_arguments(make, op, opcode, make.random.one_in(4) ? operand(lane) : before, operand);
    if (!make.random.one_in(3)) op.expression.apply(Opcode::Add, after, before);
  }
}

ir::TensorId emit_as_any_type(GraphMaker& make, ir::Operator op) {
  constexpr int32_t kScrambler = 1640531527;
  ir::Expression& expression = op.expression;
  const ElementType type = any_type(make, expression.nodes.back().lane);
  if (!is_float(type) && byte_size(type) < 4) {
    const NodeId last = expression.result();
    const NodeId scrambled = expression.apply(Opcode::Multiply, last, expression.constant(kScrambler));
    expression.apply(Opcode::ShiftRightRounding, scrambled, expression.constant(31 - 8 * byte_size(type)));
  }
  return make.emit(std::move(op), type);
}

}  // namespace npu::fuzz
