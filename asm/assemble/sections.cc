#include "asm/assemble/sections.h"

#include <algorithm>

#include <llvm/BinaryFormat/ELF.h>

#include "asm/assemble/limits.h"
#include "asm/object/conventions.h"
#include "isa/lib/encoding.h"

namespace npu::assemble {
namespace {

using namespace llvm::ELF;

// What aligns code: instructions that do nothing, so that control can pass through them.
Bytes no_operation(const isa::Isa& isa) {
  const isa::InstructionInfo* info = isa.find_instruction(isa::Role::Nop);
  if (info == nullptr) return {0};
  isa::Instruction instruction(*info);
  ensure(!isa::complete(instruction));
  Bytes bytes(isa::encoded_bytes(*info, instruction.given));
  isa::encode(instruction, bytes.data());
  return bytes;
}

Bytes pattern_of(const Padding& padding, const Section& section, const isa::Isa& isa) {
  const bool is_code = (section.header.flags & SHF_EXECINSTR) != 0 && section.has_contents();
  if (is_code && padding.kind == Padding::Kind::Align && !padding.pattern) return no_operation(isa);
  Bytes bytes;
  push(bytes, padding.pattern.value_or(0));
  bytes.resize(padding.pattern_bytes);
  return bytes;
}

bool is_all_zero(ByteSpan bytes) {
  return std::ranges::all_of(bytes, [](uint8_t byte) { return byte == 0; });
}

}  // namespace

bool Section::has_contents() const { return header.type != SHT_NOBITS; }

Section* Sections::find(std::string_view name) {
  Section* const* section = by_name_.find(name);
  return section != nullptr ? *section : nullptr;
}

Section& Sections::create(object::Section header, Span span) {
  reporter_.enforce_limit(std::ssize(sections_) + 1, kMaxSections, "sections", span);
  Section& section = sections_.emplace_back(Section{static_cast<SectionId>(sections_.size()), std::move(header), span});
  return *by_name_.insert(section.header.name, &section);
}

Section& Sections::find_or_create(std::string_view name, Span span) {
  Section* section = find(name);
  return section != nullptr ? *section : create(object::usual_section(*cpu_.isa, name), span);
}

void Sections::pop_selection(Span span) {
  if (pushed_.empty()) reporter_.reject(span, "there is no '.pushsection' for this to undo");
  selection_ = pushed_.back();
  pushed_.pop_back();
}

SymbolId Sections::start_symbol(Section& section) {
  if (section.start == kNoSymbol) {
    section.start = symbols_.nameless(section.span);
    Symbol& symbol = symbols_[section.start];
    symbol.kind = Symbol::Kind::Label;
    symbol.type = STT_SECTION;
    symbol.place = {section.id};
  }
  return section.start;
}

void Sections::place_label(Section& section, SymbolId label) {
  Symbol& symbol = symbols_[label];
  symbol.kind = Symbol::Kind::Label;
  symbol.place = {section.id, static_cast<uint32_t>(section.fragments.size() - 1), section.last().size()};
  section.last().labels.push_back(label);
}

void Sections::append(Section& section, ByteSpan bytes, Span span) {
  reporter_.enforce_limit(section.last().size() + std::ssize(bytes), kMaxSectionBytes, "bytes in a section", span);
  if (section.has_contents()) {
    section.last().bytes.insert(section.last().bytes.end(), bytes.begin(), bytes.end());
  } else {
    reserve(section, std::ssize(bytes), is_all_zero(bytes), span);
  }
}

void Sections::append_fixup(Section& section, const Fixup& fixup) {
  if (!section.has_contents()) reserve(section, 0, false, fixup.span);
  reporter_.enforce_limit(++fixup_count_, kMaxFixups, "references to symbols", fixup.span);
  section.last().fixups.push_back(fixup);
}

void Sections::reserve(Section& section, int64_t bytes, bool is_zero, Span span) {
  if (!is_zero) reporter_.reject(span, "'{}' only reserves memory, and cannot hold a value", section.header.name);
  section.last().reserved_bytes += bytes;
}

void Sections::pad(Section& section, const Padding& padding) {
  if (!try_to_pad(section, padding)) leave_gap(section, padding, padding.amount.span);
}

void Sections::leave_gap(Section& section, Gap gap, Span span) {
  reporter_.enforce_limit(++gap_count_, kMaxFragments, "stretches of code and paddings of unknown size", span);
  section.last().gap = std::move(gap);
  section.fragments.emplace_back();
}

bool Sections::try_to_pad(Section& section, const Padding& padding) {
  const std::optional<int64_t> bytes = padding_bytes(section, padding);
  if (bytes && *bytes > 0) fill(section, *bytes, padding);
  return bytes.has_value();
}

std::optional<int64_t> Sections::padding_bytes(Section& section, const Padding& padding) {
  const auto [amount, span] = padding.amount;
  const uint32_t fragment = section.fragments.size() - 1;
  const int64_t offset = section.last().size();
  if (padding.kind == Padding::Kind::Repeat) {
    if (!amount.is_constant()) return std::nullopt;
    if (amount.number < 0) reporter_.reject(span, "a size cannot be negative, and this is {}", amount.number);
    return std::min(amount.number, kMaxSectionBytes + 1) * padding.pattern_bytes;
  }

  const Place from = amount.is_constant() ? Place{section.id} : symbols_[amount.symbol].place;
  if (from.section != section.id || from.fragment != fragment) return std::nullopt;
  if (padding.kind == Padding::Kind::Align) {
    const int64_t bytes = round_up(offset, amount.number) - offset;
    return bytes <= padding.most_bytes.value_or(bytes) ? bytes : 0;
  }
  const int64_t goal = wrapping_add(amount.number, from.offset);
  if (goal < offset) reporter_.reject(span, "this would move {} bytes backwards", uint64_t{0} + offset - goal);
  return goal - offset;
}

void Sections::fill(Section& section, int64_t bytes, const Padding& padding) {
  const Span span = padding.amount.span;
  const Bytes pattern = pattern_of(padding, section, *cpu_.isa);
  reporter_.enforce_limit(bytes, kMaxSectionBytes - section.last().size(), "more bytes in this section", span);
  if (!section.has_contents()) return reserve(section, bytes, is_all_zero(pattern), span);

  count_filled_bytes(bytes, span);
  Bytes& contents = section.last().bytes;
  contents.resize(contents.size() + bytes);
  // Whole patterns end where the padding does; zeros take up what is left before them.
  const std::span<uint8_t> filled = std::span(contents).last(bytes - bytes % pattern.size());
  if (filled.empty() || is_all_zero(pattern)) return;
  std::ranges::copy(pattern, filled.begin());
  for (size_t done = pattern.size(); done < filled.size(); done *= 2) {
    std::copy_n(filled.data(), std::min(done, filled.size() - done), filled.data() + done);
  }
}

void Sections::count_filled_bytes(int64_t bytes, Span span) {
  reporter_.enforce_limit(filled_bytes_ += bytes, max_filled_bytes_, "bytes of padding and repeated files", span);
}

}  // namespace npu::assemble
