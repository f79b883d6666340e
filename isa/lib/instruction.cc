#include "isa/lib/instruction.h"

#include <algorithm>

#include "isa/lib/formula.h"
#include "support/base/format.h"
#include "support/base/text.h"

namespace npu::isa {

bool suits(const OperandInfo& operand, int64_t value) {
  if (operand.kind != OperandKind::Enumerator) return operand.field.fits(value);
  return std::ranges::find(operand.enumerators, value, &Enumerator::value) != operand.enumerators.end();
}

std::optional<std::string> misfit(const OperandInfo& operand, int64_t value) {
  if (suits(operand, value)) return std::nullopt;
  if (operand.kind == OperandKind::Enumerator) {
    return format("'{}' must be one of {}", operand.name,
                  join(operand.enumerators, ", ", [](const Enumerator& e) { return e.name; }));
  }
  const Interval& range = operand.field.range;
  if (range.contains(value))
    return format("'{}' must be a multiple of {}, not {}", operand.name, operand.field.scale, value);
  return format("'{}' must be in the range [{}, {}], not {}", operand.name, range.min, range.max, value);
}

std::optional<std::string> complete(Instruction& instruction) {
  const InstructionInfo& info = *instruction.info;
  for (int i = 0; i < std::ssize(info.operands); ++i) {
    const OperandInfo& operand = info.operands[i];
    if (!instruction.is_given(i)) {
      if (operand.need == Need::Required) return format("{} needs the operand '{}'", info.mnemonic, operand.name);
      instruction.values[i] = info.default_value(instruction, i);
      instruction.bases[i] = 0;
      if (operand.need == Need::Optional) continue;
    }
    if (!suits(operand, instruction.values[i])) return misfit(operand, instruction.values[i]);
  }
  if (const char* message = info.broken_rule(instruction)) return message;
  return std::nullopt;
}

Instruction shortest_form(const Instruction& instruction) {
  const InstructionInfo& info = *instruction.info;
  Instruction shortest = instruction;
  for (int i = 0; i < std::ssize(info.operands); ++i) {
    if (info.operands[i].need == Need::Defaulted && instruction.bases[i] == 0 &&
        instruction.values[i] == info.default_value(instruction, i)) {
      shortest.given &= ~(uint64_t{1} << i);
    }
  }
  return shortest;
}

bool StridedRange::empty() const {
  return bytes <= 0 || std::ranges::any_of(repeats, [](const Repeat& repeat) { return repeat.count <= 0; });
}

Interval StridedRange::extent() const {
  Interval touched{0, bytes - 1};
  for (const Repeat& repeat : repeats) {
    if (repeat.count == 1) continue;
    const int64_t reach = formula::narrow(formula::Wide{repeat.count - 1} * repeat.stride);
    (reach < 0 ? touched.min : touched.max) += reach;
  }
  return touched;
}

Effects effects_of(const Instruction& instruction) {
  Effects effects;
  instruction.info->effects(instruction, effects);
  return effects;
}

Cost cost_of(const Instruction& instruction, const Configuration& configuration) {
  Cost cost;
  instruction.info->cost(instruction, configuration, cost);
  return cost;
}

Instruction capture(const Instruction& instruction, std::span<const uint32_t> registers) {
  const std::span<const OperandInfo> operands = instruction.info->operands;
  Instruction captured(*instruction.info);
  captured.given = instruction.given;
  for (size_t i = 0; i < operands.size(); ++i) {
    int64_t value = instruction.values[i];
    if (operands[i].kind == OperandKind::ReadRegister) value = registers[value];
    if (operands[i].kind == OperandKind::Indexed)
      value = static_cast<uint32_t>(value + registers[instruction.bases[i]]);
    captured.values[i] = value;
    captured.bases[i] = instruction.bases[i];
  }
  return captured;
}

}  // namespace npu::isa
