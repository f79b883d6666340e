// The shape of a stretch of code: which loop ends where, and where control does more than go straight on or round a
// loop.
#pragma once

#include <span>
#include <vector>

#include "asm/schedule/scheduler.h"

namespace npu::schedule {

constexpr uint32_t kNoStatement = 0xffffffff;

// The first three are indexed by statement.
struct Structure {
  std::vector<uint32_t> loop_end;  // For the head of a loop, the index of its end.

  // A branch, jump, call, return or halt; a label where paths meet; or either end of a loop that holds one of those.
  std::vector<bool> breaks_block;

  std::vector<uint32_t> targets;  // The label that it goes to, if this code has it; else `kNoStatement`.
  std::vector<Message> problems;  // If there are any, the rest is of no use.
};

Structure find_structure(std::span<const Statement> code, std::span<const SymbolFacts> symbols, const isa::Isa& isa);

inline isa::Role role_of(const Statement& statement) {
  return statement.info != nullptr ? statement.info->role : isa::Role::None;
}

// The symbol that an instruction goes to.
object::SymbolId target_of(const Statement& statement);

template <typename Visit>
void for_each_written_register(const Statement& statement, const Visit& visit) {
  for (const Argument& argument : statement.arguments) {
    if (statement.operand_of(argument).kind == isa::OperandKind::WrittenRegister) visit(argument.value);
  }
}

}  // namespace npu::schedule
