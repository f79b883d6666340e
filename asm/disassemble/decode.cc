#include "asm/disassemble/decode.h"

#include <algorithm>

#include <llvm/BinaryFormat/ELF.h>

#include "isa/lib/encoding.h"
#include "isa/lib/roles.h"

namespace npu::disassemble {
namespace {

using isa::kLoopEndOperand;
using Relocations = std::span<const object::Relocation>;

// Returns whether the relocation is that of an operand.
bool attach(const object::Relocation& relocation, uint32_t instruction_offset, Decoded& decoded) {
  isa::Instruction& instruction = decoded.instruction;
  const isa::InstructionInfo& info = *instruction.info;
  for (int index = 0; index < std::ssize(info.operands); ++index) {
    const isa::RelocationInfo* kind = info.operands[index].relocation;
    const uint64_t given = instruction.given | uint64_t{1} << index;
    if (kind == nullptr || kind->number != relocation.type || decoded.relocations[index] != nullptr ||
        isa::encoded_bytes(info, given) != isa::encoded_bytes(info, instruction.given) ||
        instruction_offset + isa::operand_offset(info, given, index) != relocation.offset) {
      continue;
    }
    instruction.given = given;
    decoded.relocations[index] = &relocation;
    return true;
  }
  return false;
}

Relocations those_before(Relocations relocations, uint32_t end) {
  return {relocations.begin(), std::ranges::find_if(relocations, [&](const auto& one) { return one.offset >= end; })};
}

// The assembler refuses a fixed address that is misaligned or off the chip.
bool has_sound_addresses(const isa::Cpu& cpu, const Decoded& decoded) {
  const isa::Instruction& instruction = decoded.instruction;
  return std::ranges::all_of(isa::effects_of(instruction), [&](const isa::Effect& effect) {
    const bool is_fixed =
        decoded.relocations[effect.operand] == nullptr && cpu.isa->registers[instruction.bases[effect.operand]].is_zero;
    if (!is_fixed) return true;
    const isa::SpaceSet spaces = instruction.info->operands[effect.operand].spaces();
    const int64_t address = instruction.values[effect.operand];
    const std::optional<SpaceId> space = cpu.find_space(spaces, address);
    const Interval extent = effect.range.extent();
    return address % effect.alignment == 0 &&
           (spaces.contains(kGlobalSpace) || (space && cpu.find_space(spaces, address + extent.min) == space &&
                                              cpu.find_space(spaces, address + extent.max) == space));
  });
}

// `relocations` starts with the first that is not before `offset`.
std::optional<Decoded> decode_at(const isa::Isa& isa, ByteSpan contents, uint32_t offset, Relocations relocations) {
  const std::optional<isa::Instruction> instruction = isa::decode(isa, contents.subspan(offset));
  if (!instruction) return std::nullopt;
  Decoded decoded{*instruction};
  for (const object::Relocation& relocation :
       those_before(relocations, offset + isa::encoded_bytes(*instruction->info, instruction->given))) {
    if (!attach(relocation, offset, decoded)) return std::nullopt;
  }
  return decoded;
}

// Where instructions must start for the relocations to be their operands', by rising offset.
std::vector<int64_t> find_relocated_instructions(const isa::Cpu& cpu, const object::Section& section) {
  std::vector<int64_t> starts;
  int64_t free_from = 0;
  for (Relocations rest = section.relocations; !rest.empty();) {
    const int64_t place = rest.front().offset;
    const int64_t earliest = std::max(free_from, place - int64_t{isa::kMaxWords} * isa::kWordBytes);
    size_t most_explained = 0;
    free_from = place + 1;
    for (int64_t start = round_up(earliest, isa::kWordBytes); start <= place; start += isa::kWordBytes) {
      const std::optional<Decoded> decoded = decode_at(*cpu.isa, section.contents, start, rest);
      if (!decoded || !has_sound_addresses(cpu, *decoded)) continue;
      const int64_t end = start + isa::encoded_bytes(*decoded->instruction.info, decoded->instruction.given);
      const size_t explained = those_before(rest, end).size();
      if (explained <= most_explained) continue;
      if (most_explained > 0) starts.pop_back();
      starts.push_back(start);
      most_explained = explained;
      free_from = end;
    }
    rest = rest.subspan(std::max<size_t>(most_explained, 1));
  }
  return starts;
}

class Cutter {
 public:
  // No instruction will run over any of `boundaries`.
  Cutter(const isa::Cpu& cpu, const object::Section& section, std::vector<int64_t> boundaries = {})
      : cpu_(cpu), section_(section), boundaries_(std::move(boundaries)), rest_(section.relocations) {}

  std::vector<Piece> cut() {
    const bool is_code = (section_.flags & llvm::ELF::SHF_EXECINSTR) != 0;
    while (offset_ < section_.contents.size()) {
      if (is_code && offset_ % isa::kWordBytes == 0 && take_instruction()) continue;
      if (!rest_.empty() && rest_.front().offset == offset_) {
        take_relocated_datum();
        continue;
      }
      const uint32_t next_relocation = rest_.empty() ? section_.contents.size() : rest_.front().offset;
      offset_ = is_code ? std::min<int64_t>(next_relocation, round_up(offset_ + 1, isa::kWordBytes)) : next_relocation;
    }
    return std::move(pieces_);
  }

 private:
  struct OpenLoop {
    size_t piece;
    std::optional<int64_t> end;  // Unless it is relocated.
  };

  bool take_instruction() {
    const std::optional<Decoded> decoded = decode_at(*cpu_.isa, section_.contents, offset_, rest_);
    if (!decoded || !has_sound_addresses(cpu_, *decoded)) return false;
    const isa::Instruction& instruction = decoded->instruction;
    const int size = isa::encoded_bytes(*instruction.info, instruction.given);
    const auto boundary = std::ranges::upper_bound(boundaries_, int64_t{offset_});
    if (boundary != boundaries_.end() && *boundary < offset_ + size) return false;
    if (instruction.info->role == isa::Role::Loop) {
      const bool is_relocated = decoded->relocations[kLoopEndOperand] != nullptr;
      open_loops_.push_back({pieces_.size()});
      if (!is_relocated) open_loops_.back().end = offset_ + instruction.values[kLoopEndOperand];
    }
    take(Piece::Instruction, size);
    pieces_.back().has_target =
        std::ranges::count(instruction.info->operands, isa::OperandKind::Target, &isa::OperandInfo::kind) > 0;
    if (instruction.info->role == isa::Role::EndLoop && !open_loops_.empty()) {
      Piece& head = pieces_[open_loops_.back().piece];
      head.opens_loop = pieces_.back().closes_loop = true;
      head.has_implied_end = open_loops_.back().end == offset_;
      open_loops_.pop_back();
    }
    return true;
  }

  void take_relocated_datum() {
    const isa::RelocationInfo& kind = *cpu_.isa->find_relocation(rest_.front().type);
    const bool is_alone = those_before(rest_, offset_ + kind.bytes).size() == 1;
    take(kind.is_data && is_alone ? Piece::RelocatedDatum : Piece::Unexplained, kind.bytes);
  }

  void take(Piece::Kind kind, uint32_t size) {
    const Relocations inside = those_before(rest_, offset_ + size);
    pieces_.push_back({.kind = kind, .offset = offset_, .size = size, .relocations = inside});
    rest_ = rest_.subspan(inside.size());
    offset_ += size;
  }

  const isa::Cpu& cpu_;
  const object::Section& section_;
  std::vector<int64_t> boundaries_;
  Relocations rest_;
  uint32_t offset_ = 0;
  std::vector<Piece> pieces_;
  std::vector<OpenLoop> open_loops_;
};

}  // namespace

std::vector<Piece> cut_into_pieces(const isa::Cpu& cpu, const object::Section& section) {
  std::vector<Piece> pieces = Cutter(cpu, section).cut();
  if (std::ranges::count(pieces, Piece::Unexplained, &Piece::kind) == 0) return pieces;
  // Data among the code can pass for an instruction, and swallow the start of a real one.
  return Cutter(cpu, section, find_relocated_instructions(cpu, section)).cut();
}

Decoded decode_piece(const isa::Isa& isa, const object::Section& section, const Piece& piece) {
  Decoded decoded = *decode_at(isa, section.contents, piece.offset, piece.relocations);
  if (decoded.instruction.info->role == isa::Role::Loop) {
    constexpr uint64_t kEnd = uint64_t{1} << kLoopEndOperand;
    decoded.instruction.given = (decoded.instruction.given & ~kEnd) | (piece.has_implied_end ? 0 : kEnd);
  }
  return decoded;
}

}  // namespace npu::disassemble
