#include "asm/schedule/sharing.h"

#include "isa/lib/roles.h"

namespace npu::schedule {

Sharing::Sharing(std::span<const Statement> code, std::span<const SymbolFacts> symbols) {
  for (const Statement& statement : code) {
    if (statement.info == nullptr) continue;
    const isa::EngineId engine = statement.info->engine;
    for (const Argument& argument : statement.arguments) {
      const isa::OperandInfo& operand = statement.operand_of(argument);
      if (!is_address(operand)) continue;
      const object::SectionId section =
          argument.symbol == object::kNoSymbol ? object::kAbsolute : symbols[argument.symbol].section;
      if (section == object::kUndefined || section == object::kAbsolute) {
        roamed_[engine].bits |= operand.spaces().bits;
      } else {
        engines_by_section_[section] |= 1 << engine;
      }
    }
  }
}

bool Sharing::may_meet(const Footprint& footprint, isa::EngineId engine) const {
  return footprint.origin.kind != Origin::Kind::Section || (roamed_[engine].bits & footprint.spaces.bits) != 0 ||
         (engines_by_section_.lookup(footprint.origin.id) >> engine & 1) != 0;
}

}  // namespace npu::schedule
