#include "asm/disassemble/listing.h"

#include <algorithm>
#include <unordered_map>

#include <llvm/ADT/StringExtras.h>
#include <llvm/BinaryFormat/ELF.h>

#include "support/base/text.h"

namespace npu::disassemble {

using namespace llvm::ELF;
using object::Symbol;

bool is_identifier(std::string_view name) {
  const auto is_letter_or_digit = [](char c) { return llvm::isAlnum(c) || c == '_' || c == '.' || c == '$'; };
  return !name.empty() && name != "." && !llvm::isDigit(name.front()) && std::ranges::all_of(name, is_letter_or_digit);
}

Listing::Listing(object::Object program, std::optional<uint32_t> entry, const Options& listing_options,
                 std::string label_prefix)
    : object(std::move(program)),
      is_executable(entry),
      options(listing_options),
      labels_(object.sections.size()),
      label_prefix_(std::move(label_prefix)) {
  for (const isa::RegisterInfo& info : object.cpu.isa->registers) {
    register_names_.insert(info.name);
    register_names_.insert(info.aliases.begin(), info.aliases.end());
  }
  for (object::Section& section : object.sections)
    std::ranges::stable_sort(section.relocations, {}, &object::Relocation::offset);
  if (entry) name_entry(*entry);
  make_names_unique();
  for (SymbolId id = 0; id < object.symbols.size(); ++id) {
    const Symbol& symbol = object.symbols[id];
    if (!symbol.name.empty() && symbol.section < labels_.size()) labels_[symbol.section].emplace(symbol.value, id);
  }
  label_relocated_places();
}

// Source can name its entry only by calling it `_start`.
void Listing::name_entry(uint32_t entry) {
  const auto holds_entry = [&](const object::Section& section) {
    return (section.flags & SHF_EXECINSTR) != 0 && entry - section.address < section.size();
  };
  const SectionId code = std::ranges::find_if(object.sections, holds_entry) - object.sections.begin();
  if (code == object.sections.size()) return;
  const uint32_t offset = entry - object.sections[code].address;

  bool is_named = false;
  bool is_default = object.sections[code].name == ".text" && offset == 0;
  for (Symbol& symbol : object.symbols) {
    if (symbol.name != object::kStartSymbol) continue;
    is_default = false;
    if (symbol.section != code || symbol.value != offset || std::exchange(is_named, true)) symbol.name += ".unused";
  }
  if (!is_named && !is_default)
    object.symbols.push_back({std::string(object::kStartSymbol), code, offset, 0, STB_GLOBAL});
}

// The objects in an executable may have used one name for several local symbols. The others then get a number.
void Listing::make_names_unique() {
  std::vector<Symbol*> repeats;
  for (const bool is_local : {false, true}) {
    for (Symbol& symbol : object.symbols) {
      if (symbol.name.empty() || (symbol.binding == STB_LOCAL) != is_local) continue;
      if (!names_.insert(symbol.name).second) repeats.push_back(&symbol);
    }
  }
  std::unordered_map<std::string, int> last_numbers;
  for (Symbol* symbol : repeats) {
    const std::string stem = symbol->name;
    while (!names_.insert(symbol->name).second) symbol->name = format("{}.{}", stem, ++last_numbers[stem]);
  }
}

// The assembler refers to a temporary label by its section and offset. This gives such places their labels back.
void Listing::label_relocated_places() {
  std::map<std::pair<SectionId, uint32_t>, SymbolId> made_up;
  for (object::Section& section : object.sections) {
    for (object::Relocation& relocation : section.relocations) {
      if (relocation.symbol == object::kNoSymbol || !object.symbols[relocation.symbol].name.empty()) continue;
      const Symbol base = object.symbols[relocation.symbol];
      const uint32_t place = base.value + relocation.addend;
      if (base.section >= object.sections.size()) {
        relocation = {relocation.offset, relocation.type, object::kNoSymbol, static_cast<int32_t>(place)};
        continue;
      }
      const uint32_t offset = place <= object.sections[base.section].size() ? place : 0;
      const auto [label, is_new] = made_up.try_emplace({base.section, offset});
      if (is_new) label->second = add_label({.section = base.section, .value = offset});
      relocation = {relocation.offset, relocation.type, label->second, static_cast<int32_t>(place - offset)};
    }
  }
}

SymbolId Listing::label_at(SectionId section, uint32_t offset) {
  const auto [first, last] = labels_[section].equal_range(offset);
  if (first != last && object.symbols[std::prev(last)->second].binding != STB_WEAK) return std::prev(last)->second;
  return add_label({.section = section, .value = offset});
}

SymbolId Listing::add_label(Symbol symbol) {
  do symbol.name = format("{}{}", label_prefix_, ++made_up_count_);
  while (names_.contains(symbol.name));
  labels_[symbol.section].emplace(symbol.value, object.symbols.size());
  object.symbols.push_back(std::move(symbol));
  return object.symbols.size() - 1;
}

bool Listing::needs_quotes(std::string_view name) const {
  return !is_identifier(name) || register_names_.contains(llvm::StringRef(name).lower());
}

std::string Listing::spell(SymbolId symbol, int64_t addend) const {
  if (symbol == object::kNoSymbol) return std::to_string(addend);
  const std::string& name = object.symbols[symbol].name;
  std::string spelling = needs_quotes(name) ? string_literal(name) : name;
  if (addend != 0) append(spelling, "{:+}", addend);
  return spelling;
}

void Listing::write_binding(SymbolId symbol) {
  constexpr std::string_view kVisibilities[] = {"", ".internal", ".hidden", ".protected"};
  const Symbol& entry = object.symbols[symbol];
  if (entry.binding != STB_LOCAL) line("{} {}", entry.binding == STB_WEAK ? ".weak" : ".globl", spell(symbol));
  if (entry.visibility != STV_DEFAULT) line("{} {}", kVisibilities[entry.visibility], spell(symbol));
}

void Listing::write_type(SymbolId symbol) {
  const Symbol& entry = object.symbols[symbol];
  if (entry.type == STT_FUNC) line(".type {}, @function", spell(symbol));
  if (entry.type == STT_OBJECT) line(".type {}, @object", spell(symbol));
  if (entry.size != 0) line(".size {}, {}", spell(symbol), entry.size);
}

}  // namespace npu::disassemble
