// Which engines can reach each section, anywhere in a stretch. Most buffers pass from one engine to one other, so a
// summary need keep an access for only one or two of its channels.
#pragma once

#include <llvm/ADT/DenseMap.h>

#include "asm/schedule/block.h"

namespace npu::schedule {

class Sharing {
 public:
  Sharing(std::span<const Statement> code, std::span<const SymbolFacts> symbols);

  // Whether any access by `engine` may be to the same memory.
  bool may_meet(const Footprint& footprint, isa::EngineId engine) const;

 private:
  llvm::DenseMap<object::SectionId, uint8_t> engines_by_section_;  // A bit for each that names a symbol there.
  std::array<isa::SpaceSet, kMaxEngines> roamed_;  // By engine: where it has an address that may be in any section.
};

}  // namespace npu::schedule
