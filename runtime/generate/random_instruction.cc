#include "runtime/generate/random_instruction.h"

#include <algorithm>

#include "isa/lib/roles.h"
#include "isa/lib/syntax.h"
#include "support/base/diagnostic.h"

namespace npu::generate {
namespace {

using isa::OperandKind;

// Far more draws than any instruction needs to find a small, legal form.
constexpr int kMaxAttempts = 100'000;

// The emulator's time goes with this product of an effect's counts.
constexpr int64_t kMaxRuns = 256;

// The tables do not say what a number is for. Signed ones are mostly strides, and unsigned ones counts.
int64_t random_number(const isa::OperandInfo& operand, Random& random) {
  if (operand.kind == OperandKind::Enumerator) return random.pick(operand.enumerators).value;
  const Interval& range = operand.field.range;
  if (operand.relocation != nullptr) return random.between(0, range.max);
  const int64_t number = range.min < 0 ? random.pick({-64, -4, 0, 1, 4, 16, 64, 64, 128})
                                       : random.pick({0, 1, 1, 2, 2, 3, 4, 4, 16, 16, 32, 64});
  return range.contains(number) ? number : random.between(range.min, range.max);
}

bool is_tame(const isa::Effect& effect) {
  int64_t runs = 1;
  for (const auto& [count, stride] : effect.range.repeats) {
    if (stride % effect.alignment != 0 || count > kMaxRuns) return false;
    runs *= count;
  }
  return runs <= kMaxRuns && kAlignment % effect.alignment == 0 &&
         Interval{-kMaxReach, kMaxReach}.contains(effect.range.extent());
}

}  // namespace

isa::Instruction random_instruction(const isa::InstructionInfo& info, Random& random) {
  for (int attempt = 0; attempt < kMaxAttempts; ++attempt) {
    const int64_t optional_one_in = random.pick({4, 12});
    isa::Instruction instruction(info);
    for (int i = 0; i < std::ssize(info.operands); ++i) {
      const isa::OperandInfo& operand = info.operands[i];
      if (operand.need != isa::Need::Required && !random.one_in(optional_one_in)) continue;
      instruction.give(i, is_address(operand) ? 0 : random_number(operand, random));
    }
    if (isa::complete(instruction)) continue;
    const isa::Effects effects = isa::effects_of(instruction);
    if (effects.count > 0 && std::ranges::all_of(effects, is_tame)) return instruction;
  }
  unreachable();
}

bool touches_memory(const isa::InstructionInfo& info) { return std::ranges::any_of(info.operands, isa::is_address); }

std::string to_source(const isa::Isa& isa, const isa::Instruction& instruction, const AddressSource& address) {
  const isa::Effects effects = isa::effects_of(instruction);
  return isa::to_string(isa, instruction, [&](int index) -> std::optional<std::string> {
    const isa::OperandInfo& operand = instruction.info->operands[index];
    if (!is_address(operand)) return std::nullopt;
    const auto writes_it = [&](const isa::Effect& effect) { return effect.writes && effect.operand == index; };
    return address(operand.spaces(), std::ranges::any_of(effects, writes_it));
  });
}

}  // namespace npu::generate
