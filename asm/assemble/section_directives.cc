// The directives that choose the section which statements go into.
#include "asm/assemble/directives.h"
#include "asm/object/conventions.h"

namespace npu::assemble {
namespace {

uint32_t read_flags(Reader& reader) {
  const StringLiteral letters = reader.parser.string();
  uint32_t flags = 0;
  for (const char letter : letters.text) {
    const size_t index = object::kFlagLetters.find(letter);
    if (index == std::string_view::npos)
      reader.reject(letters.span, "unknown flag '{}'; the flags are {}", letter, object::kFlagLetters);
    flags |= object::kFlags[index];
  }
  return flags;
}

uint32_t read_type(Reader& reader) {
  if (!reader.parser.accept('@')) reader.parser.accept('%');
  return object::kTypes[reader.choice(object::kTypeNames)];
}

// .section name, "flags", @type, entry_size
void section(Reader& reader) {
  Sections& sections = reader.assembly.sections;
  const Name name = reader.parser.loose_name();
  Section* existing = sections.find(name.text);
  if (existing != nullptr && reader.parser.at_statement_end()) return sections.select(*existing);

  object::Section header =
      existing != nullptr ? existing->header : object::usual_section(*reader.assembly.cpu.isa, name.text);
  if (reader.parser.accept(',')) header.flags = read_flags(reader);
  if (reader.parser.accept(',')) header.type = read_type(reader);
  if (reader.parser.accept(',')) header.entry_size = reader.constant_within({0, UINT32_MAX}, "the entry size");
  if (existing == nullptr) return sections.select(sections.create(std::move(header), name.span));

  sections.select(*existing);
  const object::Section& old = existing->header;
  if (header.flags != old.flags || header.type != old.type || header.entry_size != old.entry_size) {
    reader.assembly.reporter.reject_conflict(
        name.span, format("'{}' already has other flags or another type", name.text), existing->span);
  }
}

// The directive is the section's name, but for its letter case.
void own_section(Reader& reader) {
  Sections& sections = reader.assembly.sections;
  sections.select(sections.find_or_create(find_directive(reader.keyword.chars())->name, reader.keyword.span()));
}

void push_section(Reader& reader) {
  reader.assembly.sections.push_selection();
  section(reader);
}

void pop_section(Reader& reader) { reader.assembly.sections.pop_selection(reader.keyword.span()); }
void previous_section(Reader& reader) { reader.assembly.sections.select_previous(); }

constexpr Directive kDirectives[] = {
    {".section", section},        {".text", own_section},          {".data", own_section},
    {".bss", own_section},        {".rodata", own_section},        {".pushsection", push_section},
    {".popsection", pop_section}, {".previous", previous_section},
};

}  // namespace

std::span<const Directive> section_directives() { return kDirectives; }

}  // namespace npu::assemble
