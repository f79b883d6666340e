// Matches an instruction's operands, as the grammar finds them, with those that the ISA's description gives it.
#pragma once

#include "asm/assemble/assembly.h"

namespace npu::assemble {

// Fills `Assembly::draft`. Each value goes to the operand that was just selected, or else to the next by position.
class OperandBinder {
 public:
  OperandBinder(Assembly& assembly, const Mnemonic& mnemonic, Origin origin)
      : assembly_(assembly), draft_(assembly.draft), mnemonic_(mnemonic) {
    draft_.start(*mnemonic.info, origin);
  }

  void select(Text name);

  // The commonest case, by the shortest way. Gives false unless a register is due by position and the word is one.
  bool try_register(Text word) {
    if (position_ == mnemonic_.operands.size()) return false;
    const int operand = mnemonic_.operands[position_];
    if (((mnemonic_.registers & ~draft_.numbers.given) >> operand & 1) == 0) return false;
    const isa::RegisterId* id = name_register(word);
    if (id == nullptr) return false;
    draft_.numbers.give(operand, *id);
    draft_.expressions[operand] = {{*id}, word.span()};
    ++position_;
    return true;
  }

  // `word` and `(word)`. Each gives false if the word is neither a register nor an enumerator here, but a symbol.
  bool try_word(Text word);
  bool try_base(Text word);

  void give(Value value, Span span);
  void give_real(Text spelling);
  void add_base(Text word);  // To the operand given last.

  void finish();

 private:
  // Null if the word is no register. Every register in the source comes through here, and is no longer the scheduler's.
  const isa::RegisterId* name_register(Text word) {
    const isa::RegisterId* id = assembly_.vocabulary.find_register(word.chars());
    if (id != nullptr) assembly_.registers_named |= uint64_t{1} << *id;
    return id;
  }

  static constexpr int kNone = -1;

  bool is_register(int operand) const { return (mnemonic_.registers >> operand & 1) != 0; }
  int next_operand(Span span);
  void expand_pseudo();
  void bind(int operand, Value value, Span span, isa::RegisterId base = 0);
  isa::RegisterId register_of(Text word);
  bool try_enumerator(int operand, Text word);
  bool try_index_register(int operand, Text word);
  std::string_view name_of(int operand) const;

  Assembly& assembly_;
  Draft& draft_;
  const Mnemonic& mnemonic_;
  size_t position_ = 0;
  int selected_ = kNone;
  int last_ = kNone;
};

}  // namespace npu::assemble
