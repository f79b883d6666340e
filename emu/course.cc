#include "emu/course.h"

#include <algorithm>

namespace npu::emu {

void Course::add(const Operation& operation, const isa::Instruction& captured, std::span<const Access> accesses) {
  constexpr size_t kMaxOperands = 8 << 20;
  if (operation.engine == isa::kScalarUnit) {
    depends_on_data_ |= !accesses.empty();
    return;
  }
  is_too_long_ |= operands_.size() > kMaxOperands;
  if (!can_be_replayed()) return;
  operations_.push_back(&operation);
  operands_.insert(operands_.end(), captured.values.begin(), captured.values.begin() + captured.info->operands.size());
}

void Course::replay(const Program& program, Machine& machine) const {
  const int64_t* operands = operands_.data();
  for (const Operation* operation : operations_) {
    isa::Instruction captured(*operation->instruction.info);
    captured.given = operation->instruction.given;
    const size_t count = captured.info->operands.size();
    std::copy_n(operands, count, captured.values.begin());
    operands += count;
    machine.memory.start_instruction(operation->address);
    program.execute(machine, captured);
  }
}

}  // namespace npu::emu
