// Prints an object as a part of another program's source: its code as scheduled, with the lines that it came from, and
// its data. Its names get a prefix, so that they clash with no others.
#pragma once

#include <map>
#include <string>

#include "asm/object/object.h"

namespace npu::disassemble {

struct Embedding {
  std::string prefix;
  // The sections that the other program has memory for, each with an expression for its address there.
  std::map<object::SectionId, std::string> places;

  // The label at the start of any other section.
  std::string start_of(object::SectionId section) const;
};

// The text is for `.sync manual`. It defines no global symbol, though a weak one for each placed symbol that has a
// size.
std::string list_embedded(object::Object object, const Embedding& embedding);

}  // namespace npu::disassemble
