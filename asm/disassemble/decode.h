// Cuts a section into what source would say: instructions, data that a relocation fills in, and plain data between.
// Bytes count as an instruction only if the assembler would make the same bytes of its text.
#pragma once

#include <span>
#include <vector>

#include "asm/object/object.h"
#include "isa/lib/instruction.h"

namespace npu::disassemble {

struct Piece {
  enum Kind : uint8_t { Instruction, RelocatedDatum, Unexplained };

  Kind kind = Instruction;
  bool has_target = false;
  bool opens_loop = false;  // Only a loop that has its end does, and likewise for closing.
  bool closes_loop = false;
  bool has_implied_end = false;  // It is a loop that the assembler would aim just as it is aimed.
  uint32_t offset = 0;
  uint32_t size = 0;
  std::span<const object::Relocation> relocations;

  uint32_t end() const { return offset + size; }
};

// The section's relocations must be in order. The pieces are too, and do not overlap.
std::vector<Piece> cut_into_pieces(const isa::Cpu& cpu, const object::Section& section);

// The instruction of a piece, with every operand given that a relocation fills in.
struct Decoded {
  isa::Instruction instruction;
  std::array<const object::Relocation*, isa::kMaxOperands> relocations{};  // By operand.
};

Decoded decode_piece(const isa::Isa& isa, const object::Section& section, const Piece& piece);

}  // namespace npu::disassemble
