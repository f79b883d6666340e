#include "emu/machine/code.h"

#include <algorithm>

#include "isa/lib/encoding.h"

namespace npu::emu {

const PlacedSymbol* Operation::symbol_in(int operand) const {
  for (const auto& [index, symbol] : symbols) {
    if (index == operand) return symbol;
  }
  return nullptr;
}

References::References(const Executable& executable) : references_(executable.references) {
  for (const PlacedSymbol& symbol : executable.symbols) {
    if (symbol.size > 0) symbols_[{symbol.address, symbol.name}] = &symbol;
  }
}

void References::resolve(Operation& operation) const {
  const isa::Instruction& instruction = operation.instruction;
  const isa::InstructionInfo& info = *instruction.info;
  for (int operand = 0; operand < std::ssize(info.operands); ++operand) {
    if (info.operands[operand].relocation == nullptr || !instruction.is_given(operand)) continue;
    const uint32_t word = operation.address + operand_offset(info, instruction.given, operand);
    const auto reference = std::ranges::lower_bound(references_, word, {}, &SymbolReference::address);
    if (reference == references_.end() || reference->address != word) continue;
    const auto symbol = symbols_.find({instruction.values[operand] - reference->addend, reference->symbol});
    if (symbol != symbols_.end()) operation.symbols.emplace_back(operand, symbol->second);
  }
}

CodeSegment::CodeSegment(const Segment& segment, const isa::Isa& isa, const References& references)
    : segment_(segment),
      isa_(isa),
      references_(references),
      by_word_(ceil_div(std::ssize(segment.contents), isa::kWordBytes)) {}

const Operation* CodeSegment::decode(int64_t address) {
  const std::scoped_lock lock(decoding_);
  if (const Operation* by_another_thread = slot_of(address)) return by_another_thread;
  const auto instruction = isa::decode(isa_, ByteSpan(segment_.contents).subspan(address - begin()));
  if (!instruction) return nullptr;

  const isa::InstructionInfo& info = *instruction->info;
  Operation& operation =
      decoded_.emplace_back(Operation{.address = static_cast<uint32_t>(address),
                                      .bytes = static_cast<uint32_t>(encoded_bytes(info, instruction->given)),
                                      .role = info.role,
                                      .engine = info.engine,
                                      .instruction = *instruction});
  if (operation.synchronizes()) {
    operation.engine = static_cast<isa::EngineId>(instruction->values[0]);
    operation.event = instruction->values[1];
    operation.count = instruction->values[2];
  } else if (const int priority = info.find_operand("priority"); priority >= 0) {
    operation.priority = instruction->values[priority];
  }
  references_.resolve(operation);
  slot_of(address) = &operation;
  return &operation;
}

Code::Code(const Executable& executable, const isa::Isa& isa) : references_(executable) {
  for (const Segment& segment : executable.segments) {
    if (segment.executable && segment.space == kGlobalSpace) segments_.emplace_back(segment, isa, references_);
  }
}

CodeSegment* Code::find_segment(int64_t address) {
  if (address % isa::kWordBytes != 0) return nullptr;
  CodeSegment* ends_there = nullptr;
  for (CodeSegment& segment : segments_) {
    if (segment.begin() <= address && address < segment.end()) return &segment;
    if (address == segment.end()) ends_there = &segment;
  }
  return ends_there;
}

const Operation* Code::find_operation(int64_t address) {
  CodeSegment* segment = find_segment(address);
  return segment != nullptr && address < segment->end() ? segment->at(address) : nullptr;
}

std::vector<const Operation*> Code::find_signals_and_waits() {
  std::vector<const Operation*> found;
  for (CodeSegment& segment : segments_) {
    for (int64_t address = segment.begin(); address < segment.end();) {
      const Operation* operation = segment.at(address);
      if (operation != nullptr && operation->synchronizes()) found.push_back(operation);
      address += operation != nullptr ? operation->bytes : isa::kWordBytes;
    }
  }
  return found;
}

}  // namespace npu::emu
