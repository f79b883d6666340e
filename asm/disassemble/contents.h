// Writes what is inside a section: labels, layers, instructions and data.
#pragma once

#include <map>
#include <span>
#include <vector>

#include "asm/disassemble/decode.h"
#include "asm/disassemble/listing.h"
#include "isa/lib/state.h"

namespace npu::disassemble {

class ContentsWriter {
 public:
  explicit ContentsWriter(Listing& listing);

  void write(SectionId section);

 private:
  std::optional<uint32_t> local_target(const Piece& piece, const Decoded& decoded, int operand) const;
  void label_targets();

  void write_marks(uint32_t end);
  void write_label(SymbolId symbol, uint32_t offset);
  void write_gap(uint32_t end);
  void write_piece(const Piece& piece);
  void write_line_marker(uint32_t offset);
  void write_instruction(const Piece& piece);
  void write_explanation(const isa::Instruction& instruction);
  std::optional<std::string> spell_operand(const Piece& piece, const Decoded& decoded, int operand);
  std::string comment_on(const Piece& piece, const isa::Instruction& instruction) const;
  std::optional<std::string> name_address(isa::SpaceSet spaces, int64_t address) const;

  Listing& listing_;
  const isa::Cpu& cpu_;
  std::map<std::pair<SpaceId, int64_t>, SymbolId> symbols_by_address_;  // Of an executable.
  std::span<const object::LayerMark> layers_;                           // Those not yet written.
  std::span<const object::LineMark> lines_;  // From the one in force. An object read from a file has none.
  isa::State state_;                         // As if each instruction that is listed had run, once and in order.

  // Of the section that is being written.
  SectionId id_ = 0;
  const object::Section* section_ = nullptr;
  std::vector<Piece> pieces_;
  std::multimap<uint32_t, SymbolId>::const_iterator label_;
  uint32_t offset_ = 0;
  int depth_ = 0;
};

}  // namespace npu::disassemble
