// The state registers of an ISA whose instructions leave values behind for later ones.
#pragma once

#include <string>
#include <vector>

#include "isa/lib/instruction.h"

namespace npu::isa {

struct StateEffect {
  bool writes = false;
  int64_t region = 0;
  int64_t offset = 0;
  StridedRange range;
};

class State {
 public:
  // Every register is zero.
  explicit State(const Isa& isa) : registers_(isa.state_register_count) {}

  void apply(const Instruction& instruction) {
    for (size_t i = 0; i < instruction.info->sets.size(); ++i)
      registers_[instruction.info->sets[i]] = instruction.values[i];
  }

  const int64_t* registers() const { return registers_.data(); }

  // All the memory that the instruction might touch now.
  std::vector<StateEffect> effects_of(const Instruction& instruction, const Configuration& configuration) const {
    std::vector<StateEffect> effects;
    if (const auto list = instruction.info->state_effects) list(instruction, registers(), configuration, effects);
    return effects;
  }

  // Whole lines that say what the instruction would do now, or nothing.
  std::string explain(const Instruction& instruction) const {
    std::string text;
    if (instruction.info->explain != nullptr) instruction.info->explain(instruction, registers(), text);
    return text;
  }

 private:
  std::vector<int64_t> registers_;
};

}  // namespace npu::isa
