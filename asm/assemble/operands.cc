#include "asm/assemble/operands.h"

#include <utility>

#include "asm/assemble/literals.h"
#include "support/base/text.h"

namespace npu::assemble {

using isa::OperandKind;

void OperandBinder::select(Text name) {
  const uint8_t* operand = mnemonic_.operand_by_name.find(name.chars());
  if (operand == nullptr) {
    assembly_.reporter.reject(name.span(), "{} has no operand '{}'{}", mnemonic_.name, name.chars(),
                              did_you_mean(name.chars(), mnemonic_.parameters));
  }
  selected_ = *operand;
}

bool OperandBinder::try_word(Text word) {
  const int operand = next_operand(word.span());
  const isa::OperandInfo& info = draft_.info().operands[operand];
  if (is_register(operand)) {
    bind(operand, {register_of(word)}, word.span());
    return true;
  }
  if (info.kind == OperandKind::Enumerator) return try_enumerator(operand, word);
  if (info.kind != OperandKind::Indexed || !try_index_register(operand, word)) return false;
  if (assembly_.symbols.find_defined(word.chars()) != nullptr) {
    assembly_.reporter.reject(word.span(), "'{0}' is both a register and a symbol; write ({0}) or \"{0}\"",
                              word.chars());
  }
  return true;
}

bool OperandBinder::try_base(Text word) {
  const int operand = next_operand(word.span());
  return draft_.info().operands[operand].kind == OperandKind::Indexed && try_index_register(operand, word);
}

[[gnu::flatten]] void OperandBinder::give(Value value, Span span) {
  const int operand = next_operand(span);
  if (is_register(operand)) {
    assembly_.reporter.reject(span, "'{}' must be a register", name_of(operand));
  }
  bind(operand, value, span);
}

void OperandBinder::give_real(Text spelling) {
  const int operand = next_operand(spelling.span());
  if (draft_.info().operands[operand].is_float == nullptr)
    assembly_.reporter.reject(spelling.span(), "'{}' cannot be a real number", name_of(operand));
  bind(operand, {load<int32_t>(bytes_of_real(spelling, RealFormat::Single, assembly_.reporter).data())},
       spelling.span());
  draft_.reals |= uint64_t{1} << operand;
}

void OperandBinder::add_base(Text word) {
  if (draft_.info().operands[last_].kind != OperandKind::Indexed) {
    assembly_.reporter.reject(word.span(), "'{}' cannot have a register added to it", name_of(last_));
  }
  draft_.numbers.bases[last_] = register_of(word);
}

void OperandBinder::finish() {
  if (const uint64_t missing = mnemonic_.required & ~draft_.numbers.given; missing != 0) {
    std::vector<std::string> names;
    for_each_bit(missing, [&](int operand) { names.push_back(format("'{}'", name_of(operand))); });
    assembly_.reporter.reject(draft_.origin.span, "{} needs {}", mnemonic_.name, join(names, ", "));
  }
  if (mnemonic_.pseudo != nullptr) expand_pseudo();
  draft_.floats = mnemonic_.floats & draft_.numbers.given;
}

void OperandBinder::expand_pseudo() {
  for (int operand = 0; const isa::PseudoArgument& argument : mnemonic_.pseudo->arguments) {
    if (argument.parameter < 0) {
      draft_.give(operand, {argument.value}, draft_.origin.span);
    } else if (const int source = mnemonic_.operands[argument.parameter]; source != operand) {
      draft_.give(operand, draft_.expressions[source].value, draft_.expressions[source].span,
                  draft_.numbers.bases[source]);
    }
    ++operand;
  }
}

int OperandBinder::next_operand(Span span) {
  if (selected_ != kNone) return selected_;
  if (position_ == mnemonic_.operands.size()) {
    assembly_.reporter.reject(span, "too many operands: {} takes {}", mnemonic_.name, mnemonic_.operands.size());
  }
  return mnemonic_.operands[position_];
}

void OperandBinder::bind(int operand, Value value, Span span, isa::RegisterId base) {
  if (draft_.numbers.is_given(operand)) assembly_.reporter.reject(span, "'{}' is given twice", name_of(operand));
  draft_.give(operand, value, span, base);
  if (std::exchange(selected_, kNone) == kNone) ++position_;
  last_ = operand;
}

isa::RegisterId OperandBinder::register_of(Text word) {
  if (const isa::RegisterId* id = name_register(word)) return *id;
  const std::span<const isa::RegisterInfo> all = assembly_.cpu.isa->registers;
  assembly_.reporter.reject(word.span(), "'{}' is not a register; they are {} to {}", word.chars(), all.front().name,
                            all.back().name);
}

bool OperandBinder::try_enumerator(int operand, Text word) {
  const std::span<const isa::Enumerator> choices = draft_.info().operands[operand].enumerators;
  for (const isa::Enumerator& choice : choices) {
    if (!equal_ignoring_case(choice.name, word.chars())) continue;
    bind(operand, {choice.value}, word.span());
    return true;
  }
  if (assembly_.symbols.find_defined(word.chars()) != nullptr) return false;
  assembly_.reporter.reject(word.span(), "'{}' must be one of {}, not '{}'", name_of(operand),
                            join(choices, ", ", [](const isa::Enumerator& choice) { return choice.name; }),
                            word.chars());
}

bool OperandBinder::try_index_register(int operand, Text word) {
  const isa::RegisterId* id = name_register(word);
  if (id != nullptr) bind(operand, {}, word.span(), *id);
  return id != nullptr;
}

std::string_view OperandBinder::name_of(int operand) const {
  return mnemonic_.parameters[std::ranges::find(mnemonic_.operands, operand) - mnemonic_.operands.begin()];
}

}  // namespace npu::assemble
