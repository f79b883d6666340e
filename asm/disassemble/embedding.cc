#include "asm/disassemble/embedding.h"

#include <llvm/BinaryFormat/ELF.h>

#include "asm/disassemble/contents.h"

namespace npu::disassemble {
namespace {

using namespace llvm::ELF;

std::string_view usual_name(const object::Section& section) {
  if ((section.flags & SHF_EXECINSTR) != 0) return ".text";
  if (section.type == SHT_NOBITS) return ".bss";
  return (section.flags & SHF_WRITE) != 0 ? ".data" : ".rodata";
}

// The assembler replaces a symbol that is merely set by its value, unless it is weak. The sanitizer would then check an
// operand against the memory around its buffer, and not against the buffer.
void write_placed(Listing& listing, SectionId section, const std::string& place) {
  for (const auto& [offset, id] : listing.labels(section)) {
    if (listing.object.symbols[id].size != 0) listing.line(".weak {}", listing.spell(id));
    listing.write_type(id);
    listing.line(".set {}, {}{}", listing.spell(id), place, offset == 0 ? "" : format(" + {}", offset));
  }
}

}  // namespace

std::string Embedding::start_of(SectionId section) const { return format(".L{}section{}", prefix, section); }

std::string list_embedded(object::Object object, const Embedding& embedding) {
  for (object::Symbol& symbol : object.symbols) {
    if (!symbol.name.empty()) symbol.name.insert(0, embedding.prefix);
    symbol.binding = STB_LOCAL;
    symbol.visibility = STV_DEFAULT;
  }
  Listing listing(std::move(object), std::nullopt, {}, ".L" + embedding.prefix);
  for (SymbolId id = 0; id < listing.object.symbols.size(); ++id) {
    const object::Symbol& symbol = listing.object.symbols[id];
    if (symbol.section == object::kAbsolute && !symbol.name.empty())
      listing.line(".set {}, {}", listing.spell(id), static_cast<int32_t>(symbol.value));
  }
  for (const auto& [section, place] : embedding.places) write_placed(listing, section, place);

  ContentsWriter contents(listing);
  for (SectionId id = 0; id < listing.object.sections.size(); ++id) {
    const object::Section& section = listing.object.sections[id];
    if (embedding.places.contains(id) || (section.flags & SHF_ALLOC) == 0) continue;
    listing.line("{}", usual_name(section));
    listing.line(".balign {}", section.alignment);
    append(listing.text, "{}:\n", embedding.start_of(id));
    contents.write(id);
  }
  return std::move(listing.text);
}

}  // namespace npu::disassemble
