#include "asm/link/state.h"

#include <algorithm>

#include "asm/object/object.h"
#include "support/executable/line_table.h"

namespace npu::link {
namespace {

std::optional<std::string> find_source_line(const elf::File& file, uint32_t section, uint32_t offset) {
  const elf::Section* lines = file.find_section(elf::SHT_PROGBITS, elf::kLinesSection);
  if (lines == nullptr) return std::nullopt;

  // The unit that covers the section is the one whose address is relocated against it.
  std::optional<uint32_t> address_field;
  for (uint32_t index = 0; index < lines->relocations.size(); ++index) {
    const elf::Elf32_Rela relocation = lines->relocations[index];
    if (file.symbol(relocation.getSymbol()).st_shndx == section) address_field = relocation.r_offset;
  }
  for (const elf::LineUnit& unit : elf::read_line_units(file)) {
    const auto next = std::ranges::upper_bound(unit.rows, offset, {}, &elf::LineRow::offset);
    if (unit.address_field == address_field && next != unit.rows.begin()) return unit.place_of(next[-1]);
  }
  return std::nullopt;
}

}  // namespace

bool InputSection::is_port() const {
  return header->is_allocated() && header->name.starts_with(object::kPortSectionPrefix);
}

std::string InputSection::describe() const { return format("{}:({})", file->elf.path(), header->name); }

std::vector<InputSection*> OutputSection::all_inputs() const {
  std::vector<InputSection*> all;
  for (const std::vector<InputSection*>& matches : inputs) all.insert(all.end(), matches.begin(), matches.end());
  return all;
}

std::vector<const OutputSection*> Link::placed_sections() const {
  std::vector<const OutputSection*> placed;
  for (const PlanStep& step : plan) {
    OutputSection* const* section = std::get_if<OutputSection*>(&step);
    if (section != nullptr && ((*section)->size > 0 || !(*section)->all_inputs().empty())) placed.push_back(*section);
  }
  return placed;
}

std::vector<Extent> Link::extents_in(const Memory& memory) const {
  std::vector<Extent> extents;
  for (const OutputSection& section : sections) {
    if (!section.is_allocated() || section.size == 0) continue;
    if (&memory == section.region || &memory == &spaces[section.space]) extents.push_back({&section, section.address});
    const bool is_stored_apart = section.space != kGlobalSpace || section.load_address != section.address;
    if (section.is_loaded() && is_stored_apart &&
        (&memory == section.load_region || &memory == &spaces[kGlobalSpace])) {
      extents.push_back({&section, section.load_address, /*is_load_image=*/true});
    }
  }
  std::ranges::stable_sort(extents, {}, &Extent::address);
  return extents;
}

std::vector<Symbol> Link::find_locals(std::string_view name) const {
  std::vector<Symbol> locals;
  for (InputFile* file : objects) {
    for (uint32_t index = 1; index < file->elf.first_global(); ++index) {
      if (file->elf.name_of(file->elf.symbol(index)) == name) locals.push_back({name, file, index, Symbol::Strong});
    }
  }
  return locals;
}

void Link::note_locals(std::string_view name) {
  const std::vector<Symbol> locals = find_locals(name);
  if (locals.empty()) return;
  note(describe_definition(*locals.front().file, locals.front().index), "'{0}' is local here; is '.globl {0}' missing?",
       name);
}

void Link::report(Diagnostic error) {
  constexpr size_t kMaxErrors = 50;
  if (diagnostics.error_count() == kMaxErrors) {
    note({}, "stopping after {} errors", kMaxErrors);
    diagnostics.throw_if_errors();
  }
  diagnostics.add(std::move(error));
}

std::string describe_place(const InputFile& file, uint32_t section, uint32_t offset) {
  if (section >= file.elf.sections().size()) return file.elf.path();
  return find_source_line(file.elf, section, offset)
      .value_or(format("{}:({}+{:#x})", file.elf.path(), file.elf.sections()[section].name, offset));
}

std::string describe_definition(const InputFile& file, uint32_t symbol) {
  const elf::Elf32_Sym entry = file.elf.symbol(symbol);
  return describe_place(file, entry.st_shndx, entry.st_value);
}

}  // namespace npu::link
