#include "asm/schedule/statements.h"

#include <algorithm>
#include <bit>

#include "isa/lib/roles.h"
#include "support/base/diagnostic.h"

namespace npu::schedule {

using isa::OperandKind;
using isa::RegisterId;
using isa::Role;

RegisterId take_register(RegisterSet& set) {
  ensure(set != 0);
  const auto lowest = static_cast<RegisterId>(std::countr_zero(set));
  set &= set - 1;
  return lowest;
}

RegisterId zero_register(const isa::Isa& isa) {
  return std::ranges::find_if(isa.registers, &isa::RegisterInfo::is_zero) - isa.registers.begin();
}

RegisterSet registers_read(const Statement& statement) {
  RegisterSet set = 0;
  for (const Argument& argument : statement.arguments) {
    if (statement.operand_of(argument).kind == OperandKind::Indexed) set |= only_register(argument.base);
    if (statement.operand_of(argument).kind == OperandKind::ReadRegister) set |= only_register(argument.value);
  }
  return set;
}

RegisterSet registers_written(const Statement& statement) {
  RegisterSet set = 0;
  for (const Argument& argument : statement.arguments) {
    if (statement.operand_of(argument).kind == OperandKind::WrittenRegister) set |= only_register(argument.value);
  }
  return set;
}

Statement rename_registers(Statement statement, std::span<const RegisterId> names) {
  for (Argument& argument : statement.arguments) {
    const OperandKind kind = statement.operand_of(argument).kind;
    if (kind == OperandKind::Indexed) argument.base = names[argument.base];
    if (kind == OperandKind::ReadRegister || kind == OperandKind::WrittenRegister)
      argument.value = names[argument.value];
  }
  return statement;
}

isa::Instruction instruction_of(const Statement& statement) {
  isa::Instruction instruction(*statement.info);
  for (const Argument& argument : statement.arguments) {
    instruction.give(argument.operand, argument.symbol == object::kNoSymbol ? argument.value : 0, argument.base);
  }
  ensure(!isa::complete(instruction));
  return instruction;
}

int64_t cycles_of(const Statement& statement, const isa::Cpu& cpu) {
  return isa::cost_of(instruction_of(statement), cpu.configuration).cycles;
}

bool can_write_everything(const isa::Isa& isa) {
  const auto takes = [&](OperandKind last) {
    return [&isa, last](Role role) { return find_arithmetic(isa, role, last) != nullptr; };
  };
  return std::ranges::all_of(std::array{Role::Add, Role::Subtract, Role::Or}, takes(OperandKind::ReadRegister)) &&
         std::ranges::all_of(std::array{Role::Add, Role::ShiftRight, Role::RingAdd}, takes(OperandKind::Number));
}

void Writer::combine(Role role, RegisterId target, RegisterId left, RegisterId right) {
  code.push_back(
      {.info = find_arithmetic(isa, role, OperandKind::ReadRegister),
       .origin = origin,
       .arguments = {{.operand = 0, .value = target}, {.operand = 1, .value = left}, {.operand = 2, .value = right}}});
}

void Writer::combine_with_number(Role role, RegisterId target, RegisterId left, int64_t right,
                                 object::SymbolId symbol) {
  code.push_back({.info = find_arithmetic(isa, role, OperandKind::Number),
                  .origin = origin,
                  .arguments = {{.operand = 0, .value = target},
                                {.operand = 1, .value = left},
                                {.operand = 2, .symbol = symbol, .value = right}}});
}

void Writer::turn_ring(RegisterId ring, int64_t step, int64_t size) {
  combine_with_number(Role::RingAdd, ring, ring, step);
  code.back().arguments.push_back({.operand = 3, .value = size});
}

void Writer::open_loop(int64_t count, RegisterId plus) {
  code.push_back(
      {.info = isa.find_instruction(Role::Loop), .origin = origin, .arguments = {{.base = plus, .value = count}}});
}

void Writer::close_loop() { code.push_back({.info = isa.find_instruction(Role::EndLoop), .origin = origin}); }

}  // namespace npu::schedule
