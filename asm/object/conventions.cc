#include "asm/object/conventions.h"

#include "support/base/format.h"

namespace npu::object {

using namespace llvm::ELF;

Section usual_section(const isa::Isa& isa, std::string_view name) {
  // ".text" and ".text.anything" are of one family.
  const std::string_view family = name.starts_with('.') ? name.substr(1, name.find('.', 1) - 1) : "";
  Section section{.name = std::string(name), .type = family == "note" ? SHT_NOTE : SHT_PROGBITS};
  for (size_t space = kGlobalSpace + 1; space < isa.spaces.size(); ++space) {
    if (family == isa.spaces[space].name) section.space = space;
  }
  if (family == "text") section.flags = SHF_ALLOC | SHF_EXECINSTR;
  if (family == "rodata") section.flags = SHF_ALLOC;
  if (family == "data") section.flags = SHF_ALLOC | SHF_WRITE;
  if (family == "bss" || section.space != kGlobalSpace) {
    section.type = SHT_NOBITS;
    section.flags = SHF_ALLOC | SHF_WRITE;
  }
  return section;
}

SpaceId usual_buffer_space(const isa::Isa& isa) { return isa.spaces.size() > 1 ? kGlobalSpace + 1 : kGlobalSpace; }

std::string buffer_section_name(const isa::Isa& isa, SpaceId space, std::string_view symbol) {
  return format(".{}.{}", space == kGlobalSpace ? "bss" : isa.spaces[space].name, symbol);
}

}  // namespace npu::object
