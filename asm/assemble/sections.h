// The sections being filled. Most bytes go straight to their final offset. Where a size cannot be known yet (code that
// is still to be scheduled, or padding that depends on it or on a later symbol), a gap is left and a new fragment
// begins:
//
//   | fragment 0 | gap: stretch of code | fragment 1 | gap: .balign | fragment 2 |
//
// Layout later fills each gap and joins the fragments into the first.
#pragma once

#include <optional>
#include <variant>
#include <vector>

#include <llvm/ADT/SmallVector.h>

#include "asm/assemble/symbols.h"
#include "asm/schedule/scheduler.h"

namespace npu::assemble {

// Where an instruction came from.
struct Origin {
  Span span;
  uint32_t layer = 0;  // An index into `Assembly::layer_names`.
};

struct OriginMark {
  uint32_t offset = 0;
  Origin origin;
};

// Bytes that depend on a symbol: they are patched, or left to the linker, once the whole source has been read.
struct Fixup {
  uint32_t offset = 0;
  uint8_t bytes = 0;
  uint8_t bytes_into_instruction = 0;
  Span span;
  const isa::OperandInfo* operand = nullptr;  // Null for data.
  Value value;
};

// An instruction that cannot even be checked until a later symbol is known. Its bytes are set aside.
struct PostponedInstruction {
  uint32_t offset = 0;
  Origin origin;
  schedule::Statement statement;
};

struct Padding {
  enum class Kind : uint8_t { Repeat, Align, Advance };

  Kind kind = Kind::Repeat;
  Expression amount;  // The count of patterns, the alignment, or the place to advance to.
  std::optional<int64_t> pattern;
  int pattern_bytes = 1;
  std::optional<int64_t> most_bytes;  // An alignment that would take more is not done.
};

// Instructions and labels that are scheduled together. A statement's `origin` is an index into `origins`.
struct Stretch {
  std::vector<schedule::Statement> code;
  std::vector<Origin> origins;
  std::vector<bool> is_checked;  // By origin: nothing that the source says later can make the instruction illegal.
  std::vector<schedule::Synchronization> synchronizations;
  bool keeps_order = false;  // Some of it is under `.sync ordered`.
};

using Gap = std::variant<std::monostate, Stretch, Padding>;

struct Fragment {
  Bytes bytes;
  uint32_t reserved_bytes = 0;  // In place of `bytes`, where the section has no contents.
  std::vector<SymbolId> labels;
  llvm::SmallVector<Fixup, 0> fixups;  // Grows by `realloc`, which moves pages and copies nothing.
  std::vector<PostponedInstruction> postponed;
  std::vector<OriginMark> marks;
  std::optional<Span> instruction;  // One of those in it, which need the fragment to start on a word.
  Gap gap;

  uint32_t size() const { return bytes.size() + reserved_bytes; }
};

struct OpenLoop {
  SymbolId end = kNoSymbol;  // None if the source gave the end itself.
  Span span;
};

struct Section {
  SectionId id = 0;
  object::Section header;  // Gets its contents at the very end.
  Span span;
  std::vector<Fragment> fragments = std::vector<Fragment>(1);
  std::vector<OpenLoop> open_loops;
  uint32_t layer = 0;
  SymbolId start = kNoSymbol;

  Fragment& last() { return fragments.back(); }
  bool has_contents() const;

  // Calls `visit` with each symbol that its data or its unscheduled code names.
  template <typename Visit>
  void for_each_reference(const Visit& visit) const {
    for (const Fragment& fragment : fragments) {
      for (const Fixup& fixup : fragment.fixups) visit(fixup.value.symbol);
      for (const PostponedInstruction& instruction : fragment.postponed) {
        for (const schedule::Argument& argument : instruction.statement.arguments) visit(argument.symbol);
      }
    }
  }
};

class Sections {
 public:
  Sections(const isa::Cpu& cpu, SymbolTable& symbols, Reporter& reporter, int64_t max_filled_bytes)
      : cpu_(cpu), symbols_(symbols), reporter_(reporter), max_filled_bytes_(max_filled_bytes) {}

  std::deque<Section>& all() { return sections_; }
  Section* find(std::string_view name);
  Section& create(object::Section header, Span span);
  Section& find_or_create(std::string_view name, Span span);

  // `.text`, until the source selects another.
  Section& current(Span span) {
    if (selection_.current == nullptr) selection_.current = &find_or_create(".text", span);
    return *selection_.current;
  }

  void select(Section& section) { selection_ = {&section, selection_.current}; }
  void select_previous() { std::swap(selection_.current, selection_.previous); }
  void push_selection() { pushed_.push_back(selection_); }
  void pop_selection(Span span);

  // The nameless symbol that stands for the section in a relocation.
  SymbolId start_symbol(Section& section);

  // These add to the end of a section.
  void place_label(Section& section, SymbolId label);
  void append(Section& section, ByteSpan bytes, Span span);
  void append_fixup(Section& section, const Fixup& fixup);
  void pad(Section& section, const Padding& padding);
  void leave_gap(Section& section, Gap gap, Span span);

  // Gives false, and does nothing, if the size of the padding is not known yet.
  bool try_to_pad(Section& section, const Padding& padding);

  // Accounts for output that the source does not spell out.
  void count_filled_bytes(int64_t bytes, Span span);

 private:
  struct Selection {
    Section* current = nullptr;
    Section* previous = nullptr;
  };

  std::optional<int64_t> padding_bytes(Section& section, const Padding& padding);
  void fill(Section& section, int64_t bytes, const Padding& padding);
  void reserve(Section& section, int64_t bytes, bool is_zero, Span span);

  const isa::Cpu& cpu_;
  SymbolTable& symbols_;
  Reporter& reporter_;
  int64_t max_filled_bytes_;
  std::deque<Section> sections_;
  NameTable<Section*, LetterCase::Matters> by_name_;
  Selection selection_;
  std::vector<Selection> pushed_;
  int64_t gap_count_ = 0;
  int64_t fixup_count_ = 0;
  int64_t filled_bytes_ = 0;
};

}  // namespace npu::assemble
