#include "codegen/lower/old_builder.h"

#include "support/base/format.h"

namespace npu::lower {

ir::View OldBuilder::constant(std::string_view role, const TensorType& type, std::span<const int32_t> values) {
  auto bytes = std::make_shared<Bytes>(type.bytes());
  for (int64_t i = 0; i < std::ssize(values); ++i) store_element(type.element, bytes->data(), i, values[i]);
  return whole(graph_, graph_.add({format("{}/{}", result_.name, role), type, std::nullopt, std::move(bytes)}));
}

ir::View OldBuilder::step(std::string_view role, ElementType type, ir::Operator op) {
  ir::Tensor output = {format("{}/{}", result_.name, role), {type, op.shape}};
  return whole(graph_, append(std::move(op), std::move(output)));
}

ir::TensorId OldBuilder::finish(ir::Operator op, const Shape& shape) {
  if (result_.activation != Activation::None) {
    op = start_map(step("before_activation", result_.type, op));
    op.expression.clamp(op.expression.result(),
                        activation_range(result_.activation, result_.type, result_.quantization));
  }
  return append(std::move(op), {result_.name, {result_.type, shape}, result_.quantization});
}

ir::TensorId OldBuilder::append(ir::Operator op, ir::Tensor output) {
  op.sources = {result_.source};
  op.output = graph_.add(std::move(output));
  return graph_.operators.emplace_back(std::move(op)).output;
}

ir::Operator start_core(ir::Core core, const Shape& shape) {
  ir::Operator op = {.core = std::move(core), .shape = shape};
  op.expression.core();
  return op;
}

ir::Operator start_map(const ir::View& input) {
  ir::Operator op = {.shape = input.shape};
  read_side(op, input);
  return op;
}

ir::NodeId read_side(ir::Operator& op, const ir::View& side) {
  op.sides.push_back(side);
  return op.expression.side(static_cast<int>(op.sides.size()) - 1);
}

ir::NodeId apply_constant(ir::Operator& op, ir::Opcode opcode, ir::NodeId x, int32_t constant) {
  return op.expression.apply(opcode, x, op.expression.constant(constant));
}

ir::NodeId rescale(ir::Operator& op, ir::NodeId x, Multiplier multiplier) {
  const ir::NodeId significand = op.expression.constant(multiplier.significand);
  const ir::NodeId shift = op.expression.constant(multiplier.shift);
  return op.expression.apply(ir::Opcode::Rescale, x, significand, shift);
}

}  // namespace npu::lower
