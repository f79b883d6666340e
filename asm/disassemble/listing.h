// What the parts of the disassembler share: the program, its symbols as source spells them, and the text so far.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <unordered_set>
#include <vector>

#include "asm/disassemble/disassembler.h"
#include "asm/object/object.h"
#include "support/base/format.h"

namespace npu::disassemble {

using object::SectionId;
using object::SymbolId;

class Listing {
 public:
  // `entry` is given for an executable. The labels that are made up are `label_prefix` and a number.
  Listing(object::Object program, std::optional<uint32_t> entry, const Options& listing_options,
          std::string label_prefix = ".L");

  // Every symbol has a name of its own or none, and each relocation's symbol has one. Relocations are in order.
  object::Object object;
  const bool is_executable;
  const Options options;

  // A section's named symbols, by offset.
  const std::multimap<uint32_t, SymbolId>& labels(SectionId section) const { return labels_[section]; }

  // A label that the assembler resolves by itself. One is made up if there is none.
  SymbolId label_at(SectionId section, uint32_t offset);

  // "name", "name+4", or just the number.
  std::string spell(SymbolId symbol, int64_t addend = 0) const;

  // The directives that give a symbol's binding and visibility; then those for its type and size.
  void write_binding(SymbolId symbol);
  void write_type(SymbolId symbol);

  template <typename... Args>
  void line(fmt::format_string<Args...> pattern, Args&&... arguments) {
    text += kIndent;
    append(text, pattern, std::forward<Args>(arguments)...);
    text += '\n';
  }

  static constexpr std::string_view kIndent = "  ";
  std::string text;

 private:
  void name_entry(uint32_t entry);
  void make_names_unique();
  void label_relocated_places();
  SymbolId add_label(object::Symbol symbol);
  bool needs_quotes(std::string_view name) const;

  std::vector<std::multimap<uint32_t, SymbolId>> labels_;  // By SectionId.
  std::unordered_set<std::string> names_;
  std::unordered_set<std::string_view> register_names_;
  std::string label_prefix_;
  int made_up_count_ = 0;
};

bool is_identifier(std::string_view name);

}  // namespace npu::disassemble
