// An instruction on its way from the source to bytes. Some of its operands may still be symbols.
#pragma once

#include <array>
#include <bit>

#include "asm/assemble/sections.h"
#include "isa/lib/instruction.h"
#include "isa/lib/roles.h"

namespace npu::assemble {

// Calls `action` with the index of each set bit, rising.
template <typename Action>
void for_each_bit(uint64_t bits, const Action& action) {
  for (; bits != 0; bits &= bits - 1) action(std::countr_zero(bits));
}

// It is large, so one is kept and started afresh for each instruction.
struct Draft {
  isa::Instruction numbers;  // Holds 0 for a symbolic operand.
  uint64_t symbolic = 0;     // Bit i is set if operand i has a symbol.
  uint64_t addresses = 0;    // And here if it is an address in memory.
  uint64_t floats = 0;       // And here if it may be a float, and its spelling is still to be checked,
  uint64_t reals = 0;        // and here if that is a real number's.
  Origin origin;
  std::array<Expression, isa::kMaxOperands> expressions;  // Of the operands that are given.

  explicit Draft(const isa::Isa& isa) : numbers(isa.instructions.front()) {}

  const isa::InstructionInfo& info() const { return *numbers.info; }

  void start(const isa::InstructionInfo& description, Origin from) {
    numbers.info = &description;
    numbers.given = 0;
    symbolic = 0;
    addresses = 0;
    floats = 0;
    reals = 0;
    origin = from;
  }

  void give(int operand, Value value, Span span, isa::RegisterId base = 0) {
    const isa::OperandInfo& description = info().operands[operand];
    // A target counts from the instruction, so even a constant one is not known until the instruction's address is.
    const bool is_known = value.is_constant() && description.kind != isa::OperandKind::Target;
    numbers.give(operand, is_known ? value.number : 0, base);
    expressions[operand] = {{value.number, value.symbol}, span};
    symbolic |= uint64_t{!is_known} << operand;
    addresses |= uint64_t{is_address(description)} << operand;
  }

  schedule::Spelling spelling_of(int operand) const {
    using enum schedule::Spelling;
    return (floats >> operand & 1) == 0 ? Checked : (reals >> operand & 1) == 0 ? Whole : Real;
  }

  schedule::Statement to_statement(uint32_t statement_origin) const {
    schedule::Statement statement{.info = numbers.info, .origin = statement_origin};
    statement.arguments.reserve(std::popcount(numbers.given));
    for_each_bit(numbers.given, [&](int i) {
      const Value& value = expressions[i].value;
      statement.arguments.push_back(
          {static_cast<uint8_t>(i), numbers.bases[i], spelling_of(i), value.symbol, value.number});
    });
    return statement;
  }

  // Its operands are brought up to date with `symbols`, which must be settled.
  void start_from(const schedule::Statement& statement, const Origin& from, const SymbolTable& symbols) {
    start(*statement.info, from);
    for (const schedule::Argument& argument : statement.arguments) {
      give(argument.operand, symbols.substitute({argument.value, argument.symbol}), from.span, argument.base);
      floats |= uint64_t{argument.spelling != schedule::Spelling::Checked} << argument.operand;
      reals |= uint64_t{argument.spelling == schedule::Spelling::Real} << argument.operand;
    }
  }
};

}  // namespace npu::assemble
