#include "isa/lib/syntax.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "support/base/diagnostic.h"

namespace npu::isa {
namespace {

std::string spell_number(const OperandInfo& operand, int64_t value) {
  if (operand.is_hexadecimal || !operand.spaces().empty()) return value == 0 ? "0" : format("{:#x}", value);
  // Where a field takes both signed and unsigned values, -4 reads better than 4294967292.
  const Field& field = operand.field;
  if (!field.is_signed && field.range.min < 0 && value >= -field.range.min) value += 2 * field.range.min;
  return std::to_string(value);
}

std::string spell_float(int64_t bits) {
  const auto number = std::bit_cast<float>(static_cast<uint32_t>(bits));
  if (!std::isfinite(number)) return format("{:#x}", static_cast<uint32_t>(bits));
  const std::string digits = format("{}", number);
  return digits.find_first_of(".e") == std::string::npos ? digits + ".0" : digits;
}

std::string spell_operand(const Isa& isa, const Instruction& instruction, int index, const OperandSpeller& spell) {
  const OperandInfo& operand = instruction.info->operands[index];
  const int64_t value = instruction.values[index];
  const std::optional<std::string> symbolic = spell ? spell(index) : std::nullopt;
  switch (operand.kind) {
    case OperandKind::ReadRegister:
    case OperandKind::WrittenRegister:
      return std::string(isa.registers[value].name);
    case OperandKind::Enumerator:
      return spell_enumerator(operand.enumerators, value);
    case OperandKind::Number:
      if (!symbolic && operand.is_float != nullptr && operand.is_float(instruction)) return spell_float(value);
      return symbolic.value_or(spell_number(operand, value));
    case OperandKind::Target:
      return symbolic.value_or(format(". {} {}", value < 0 ? '-' : '+', std::abs(value)));
    case OperandKind::Indexed: {
      std::string offset = symbolic.value_or(spell_number(operand, value));
      const RegisterId base = instruction.bases[index];
      return base == 0 ? offset : format("{}({})", offset, isa.registers[base].name);
    }
  }
  unreachable();
}

}  // namespace

std::string spell_enumerator(std::span<const Enumerator> enumerators, int64_t value) {
  const auto found = std::ranges::find(enumerators, value, &Enumerator::value);
  return found == enumerators.end() ? std::to_string(value) : std::string(found->name);
}

std::string to_string(const Isa& isa, const Instruction& instruction, const OperandSpeller& spell) {
  const InstructionInfo& info = *instruction.info;
  std::string text(info.mnemonic);
  int printed = 0;
  for (int i = 0; i < std::ssize(info.operands); ++i) {
    if (!instruction.is_given(i)) continue;
    text += printed == 0 ? " " : ", ";
    if (i != printed || i >= info.positional_count) append(text, "{}=", info.operands[i].name);
    text += spell_operand(isa, instruction, i, spell);
    ++printed;
  }
  return text;
}

}  // namespace npu::isa
