// What the passes that rewrite code need of single statements: their registers, their cost, and new ones by role.
#pragma once

#include "asm/schedule/scheduler.h"
#include "isa/lib/instruction.h"

namespace npu::schedule {

// Bit i stands for register i.
using RegisterSet = uint64_t;

constexpr RegisterSet only_register(isa::RegisterId id) { return RegisterSet{1} << id; }

// Removes the lowest register from a set that is not empty.
isa::RegisterId take_register(RegisterSet& set);

isa::RegisterId zero_register(const isa::Isa& isa);
RegisterSet registers_read(const Statement& statement);
RegisterSet registers_written(const Statement& statement);

// Each mention of register i becomes one of `names[i]`.
Statement rename_registers(Statement statement, std::span<const isa::RegisterId> names);

inline bool is_engine_work(const Statement& statement) {
  return statement.info != nullptr && statement.info->engine != isa::kScalarUnit;
}

// With zero for each symbol, which plays no part in ranges or costs.
isa::Instruction instruction_of(const Statement& statement);

int64_t cycles_of(const Statement& statement, const isa::Cpu& cpu);

// A fork may lack some of the arithmetic that the passes write.
bool can_write_everything(const isa::Isa& isa);

// Appends to `code`. What it makes has the origin of the statement that it serves.
struct Writer {
  const isa::Isa& isa;
  std::vector<Statement>& code;
  uint32_t origin = 0;

  void combine(isa::Role role, isa::RegisterId target, isa::RegisterId left, isa::RegisterId right);
  void combine_with_number(isa::Role role, isa::RegisterId target, isa::RegisterId left, int64_t right,
                           object::SymbolId symbol = object::kNoSymbol);
  void turn_ring(isa::RegisterId ring, int64_t step, int64_t size);
  void open_loop(int64_t count, isa::RegisterId plus);
  void close_loop();
};

}  // namespace npu::schedule
