#include "asm/disassemble/contents.h"

#include <algorithm>

#include <llvm/ADT/StringExtras.h>

#include "asm/disassemble/data.h"
#include "isa/lib/syntax.h"
#include "support/base/text.h"

namespace npu::disassemble {

ContentsWriter::ContentsWriter(Listing& listing)
    : listing_(listing),
      cpu_(listing.object.cpu),
      layers_(listing.object.layers),
      lines_(listing.object.lines),
      state_(*cpu_.isa) {
  for (SectionId id = 0; listing.is_executable && id < listing.object.sections.size(); ++id) {
    const object::Section& section = listing.object.sections[id];
    for (const auto& [offset, symbol] : listing.labels(id)) {
      if (offset < section.size()) symbols_by_address_[{section.space, int64_t{section.address} + offset}] = symbol;
    }
  }
}

void ContentsWriter::write(SectionId section) {
  id_ = section;
  section_ = &listing_.object.sections[section];
  pieces_ = cut_into_pieces(cpu_, *section_);
  label_targets();

  const bool has_instructions = std::ranges::count(pieces_, Piece::Instruction, &Piece::kind) > 0;
  if (section_->alignment > (has_instructions ? isa::kWordBytes : 1U)) listing_.line(".balign {}", section_->alignment);

  while (!layers_.empty() && layers_.front().section < id_) layers_ = layers_.subspan(1);
  label_ = listing_.labels(id_).begin();
  offset_ = 0;
  for (const Piece& piece : pieces_) {
    write_gap(piece.offset);
    write_marks(piece.end());
    write_piece(piece);
    offset_ = piece.end();
  }
  write_gap(section_->size());
  for (; label_ != listing_.labels(id_).end(); ++label_) write_label(label_->second, label_->first);
}

// The offset that a branch goes to, if the assembler has settled it and it is in this section.
std::optional<uint32_t> ContentsWriter::local_target(const Piece& piece, const Decoded& decoded, int operand) const {
  const isa::Instruction& instruction = decoded.instruction;
  if (instruction.info->operands[operand].kind != isa::OperandKind::Target || !instruction.is_given(operand) ||
      decoded.relocations[operand] != nullptr) {
    return std::nullopt;
  }
  const int64_t target = piece.offset + instruction.values[operand];
  return Interval{0, section_->size()}.contains(target) ? std::optional<uint32_t>(target) : std::nullopt;
}

void ContentsWriter::label_targets() {
  for (const Piece& piece : pieces_) {
    if (!piece.has_target) continue;
    const Decoded decoded = decode_piece(*cpu_.isa, *section_, piece);
    for (int operand = 0; operand < std::ssize(decoded.instruction.info->operands); ++operand) {
      if (const std::optional<uint32_t> target = local_target(piece, decoded, operand)) listing_.label_at(id_, *target);
    }
  }
}

// The layers and labels from here to just before `end`.
void ContentsWriter::write_marks(uint32_t end) {
  for (; !layers_.empty() && layers_.front().section == id_ && layers_.front().offset < end;
       layers_ = layers_.subspan(1)) {
    if (offset_ > 0) listing_.text += '\n';
    listing_.line(".layer {}", string_literal(layers_.front().name));
  }
  for (; label_ != listing_.labels(id_).end() && label_->first < end; ++label_)
    write_label(label_->second, label_->first);
}

void ContentsWriter::write_label(SymbolId symbol, uint32_t offset) {
  listing_.write_binding(symbol);
  listing_.write_type(symbol);
  if (offset == offset_) {
    append(listing_.text, "{}:\n", listing_.spell(symbol));
  } else {
    listing_.line(".set {}, .{:+}", listing_.spell(symbol), static_cast<int32_t>(offset - offset_));
  }
}

void ContentsWriter::write_gap(uint32_t end) {
  while (offset_ < end) {
    write_marks(offset_ + 1);
    const uint32_t stop = label_ == listing_.labels(id_).end() ? end : std::min(end, label_->first);
    if (section_->contents.empty()) {
      listing_.line(".space {}", stop - offset_);
    } else {
      write_data(listing_, std::span(section_->contents).subspan(offset_, stop - offset_), offset_);
    }
    offset_ = stop;
  }
}

void ContentsWriter::write_piece(const Piece& piece) {
  if (piece.kind == Piece::Instruction) return write_instruction(piece);
  const object::Relocation& relocation = piece.relocations.front();
  const isa::RelocationInfo& kind = *cpu_.isa->find_relocation(relocation.type);
  if (piece.kind == Piece::Unexplained) {
    return listing_.line(".error \"no statement makes the {} at offset {:#x}\"", kind.name, piece.offset);
  }
  listing_.line("{} {}{}", data_directive(kind.bytes), listing_.spell(relocation.symbol, relocation.addend),
                kind.is_relative ? " - ." : "");
}

// As the C preprocessor writes them, so that errors and `-g` follow.
void ContentsWriter::write_line_marker(uint32_t offset) {
  const auto has_begun = [&](const object::LineMark& mark) {
    return std::pair(mark.section, mark.offset) <= std::pair(id_, offset);
  };
  while (lines_.size() > 1 && has_begun(lines_[1])) lines_ = lines_.subspan(1);
  if (lines_.empty() || lines_.front().section != id_) return;
  append(listing_.text, "# {} \"", lines_.front().line);
  for (const char c : listing_.object.source_files[lines_.front().file]) {
    const bool ends_line = c == '\n' || c == '\r';
    if (ends_line || c == '"' || c == '\\') listing_.text += '\\';
    listing_.text += ends_line ? 'n' : c;
  }
  listing_.text += "\"\n";
}

void ContentsWriter::write_instruction(const Piece& piece) {
  constexpr int kDeepestIndent = 16;
  constexpr size_t kCommentColumn = 56;
  const Decoded decoded = decode_piece(*cpu_.isa, *section_, piece);
  write_line_marker(piece.offset);
  if (piece.closes_loop) --depth_;
  std::string statement(Listing::kIndent.size() * std::min(depth_, kDeepestIndent), ' ');
  if (piece.opens_loop) ++depth_;

  statement += isa::to_string(*cpu_.isa, decoded.instruction,
                              [&](int operand) { return spell_operand(piece, decoded, operand); });
  const std::string comment = comment_on(piece, decoded.instruction);
  comment.empty() ? listing_.line("{}", statement) : listing_.line("{:{}}  #{}", statement, kCommentColumn, comment);
  write_explanation(decoded.instruction);
}

void ContentsWriter::write_explanation(const isa::Instruction& instruction) {
  state_.apply(instruction);
  const std::string explanation = state_.explain(instruction);
  if (explanation.empty()) return;
  for (const llvm::StringRef line : llvm::split(llvm::StringRef(explanation).rtrim(), '\n'))
    listing_.line("  # {}", std::string_view(line));
  listing_.text += '\n';
}

std::optional<std::string> ContentsWriter::spell_operand(const Piece& piece, const Decoded& decoded, int operand) {
  if (const object::Relocation* relocation = decoded.relocations[operand]) {
    // A target counts from the start of the instruction, and a relocation from the word that it patches.
    const bool is_relative = decoded.instruction.info->operands[operand].relocation->is_relative;
    return listing_.spell(relocation->symbol,
                          int64_t{relocation->addend} - (is_relative ? relocation->offset - piece.offset : 0));
  }
  const std::optional<uint32_t> target = local_target(piece, decoded, operand);
  return target ? std::optional(listing_.spell(listing_.label_at(id_, *target))) : std::nullopt;
}

// An executable's addresses stay numbers, which assemble to the same bytes under any script. Their names go here.
std::string ContentsWriter::comment_on(const Piece& piece, const isa::Instruction& instruction) const {
  std::string comment;
  if (listing_.options.show_addresses) {
    append(comment, " {:08x}:", section_->address + piece.offset);
    for (uint32_t at = piece.offset; at < piece.end(); at += isa::kWordBytes) {
      append(comment, " {:08x}", load<uint32_t>(&section_->contents[at]));
    }
  }
  for (int index = 0; listing_.is_executable && index < std::ssize(instruction.info->operands); ++index) {
    const isa::OperandInfo& operand = instruction.info->operands[index];
    if (operand.kind != isa::OperandKind::Indexed || !instruction.is_given(index)) continue;
    // With a register, the number may be a mere offset.
    if (!cpu_.isa->registers[instruction.bases[index]].is_zero) continue;
    if (const std::optional<std::string> name = name_address(operand.spaces(), instruction.values[index])) {
      append(comment, " {}={}", operand.name, *name);
    }
  }
  return comment;
}

std::optional<std::string> ContentsWriter::name_address(isa::SpaceSet spaces, int64_t address) const {
  const std::optional<SpaceId> space = cpu_.find_space(spaces, address);
  const auto next = space ? symbols_by_address_.upper_bound({*space, address}) : symbols_by_address_.begin();
  if (next == symbols_by_address_.begin() || std::prev(next)->first.first != space) return std::nullopt;

  const auto& [place, id] = *std::prev(next);
  const object::Symbol& symbol = listing_.object.symbols[id];
  const int64_t size = symbol.size > 0 ? symbol.size : listing_.object.sections[symbol.section].size() - symbol.value;
  return address - place.second < size ? std::optional(listing_.spell(id, address - place.second)) : std::nullopt;
}

}  // namespace npu::disassemble
