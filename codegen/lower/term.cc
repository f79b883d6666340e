#include "codegen/lower/term.h"

#include "support/base/diagnostic.h"

namespace npu::lower {
namespace {

Term first_term(std::initializer_list<Operand> operands) {
  for (const Operand& operand : operands) {
    if (const auto* term = std::get_if<Term>(&operand.value)) return *term;
  }
  unreachable();
}

ir::NodeId node_of(const Operand& operand, ir::Expression& expression, ir::Lane lane) {
  if (const auto* term = std::get_if<Term>(&operand.value)) return term->node;
  if (const auto* integer = std::get_if<int64_t>(&operand.value)) {
    return expression.constant(ir::convert(*integer, ir::Lane::I64, lane), lane);
  }
  return expression.constant(ir::convert(ir::from_float(std::get<float>(operand.value)), ir::Lane::F32, lane), lane);
}

Term append(ir::Opcode opcode, std::initializer_list<Operand> operands) {
  ensure(std::ssize(operands) == ir::arity(opcode));
  Term result = first_term(operands);
  ir::Expression& expression = result.op->expression;
  const ir::Lane lane = ir::is_rescale(opcode) ? ir::Lane::I32 : result.lane();
  ir::Node node = {.opcode = opcode, .lane = lane};
  for (size_t i = 0; i < operands.size(); ++i) node.arguments[i] = node_of(operands.begin()[i], expression, lane);
  result.node = expression.add(node);
  return result;
}

}  // namespace

Term apply(ir::Opcode opcode, Term x) { return append(opcode, {x}); }
Term apply(ir::Opcode opcode, Operand a, Operand b) { return append(opcode, {a, b}); }
Term apply(ir::Opcode opcode, Operand a, Operand b, Operand c) { return append(opcode, {a, b, c}); }

Term convert(Term x, ir::Lane lane) {
  if (x.lane() != lane) x.node = x.op->expression.convert(x.node, lane);
  return x;
}

Term look_up(const ir::View& table, Term index) {
  ir::Operator& op = *index.op;
  op.sides.push_back(table);
  const ir::Lane lane = ir::lane_of((*index.graph)[table.tensor].type.element);
  return {index.graph, &op, op.expression.table(static_cast<int>(op.sides.size()) - 1, index.node, lane)};
}

}  // namespace npu::lower
