// The program's instructions, by address. Each is decoded the first time that any thread reaches it.
#pragma once

#include <atomic>
#include <deque>
#include <map>
#include <mutex>
#include <vector>

#include "isa/lib/instruction.h"

namespace npu::emu {

// An instruction, with what the generic parts of the emulator ask of it.
struct Operation {
  uint32_t address = 0;
  uint32_t bytes = 0;
  isa::Role role = isa::Role::None;
  isa::EngineId engine = isa::kScalarUnit;  // For a signal or a wait, the engine whose queue takes it.
  int64_t priority = 0;                     // On the bus.
  int64_t event = 0;                        // This and `count` are a signal's or a wait's.
  int64_t count = 0;
  std::vector<std::pair<int, const PlacedSymbol*>> symbols;  // The operands that name a symbol that has a size.
  isa::Instruction instruction;                              // Last, because it is long and most of it is seldom read.

  const PlacedSymbol* symbol_in(int operand) const;  // Null if it names none.
  bool synchronizes() const { return role == isa::Role::Signal || role == isa::Role::Wait; }
};

// Finds the sized symbols that an instruction's operands were written with.
class References {
 public:
  explicit References(const Executable& executable);
  void resolve(Operation& operation) const;

 private:
  std::span<const SymbolReference> references_;
  std::map<std::pair<uint32_t, std::string_view>, const PlacedSymbol*> symbols_;  // By address and name.
};

class CodeSegment {
 public:
  CodeSegment(const Segment& segment, const isa::Isa& isa, const References& references);

  int64_t begin() const { return segment_.address; }
  int64_t end() const { return begin() + std::ssize(segment_.contents); }

  // Null where the bytes are no legal instruction.
  const Operation* at(int64_t address) {
    const Operation* operation = slot_of(address).load(std::memory_order_acquire);
    return operation != nullptr ? operation : decode(address);
  }

 private:
  std::atomic<const Operation*>& slot_of(int64_t address) { return by_word_[(address - begin()) / isa::kWordBytes]; }
  const Operation* decode(int64_t address);

  const Segment& segment_;
  const isa::Isa& isa_;
  const References& references_;
  std::vector<std::atomic<const Operation*>> by_word_;
  std::mutex decoding_;
  std::deque<Operation> decoded_;
};

class Code {
 public:
  // Both must outlive it.
  Code(const Executable& executable, const isa::Isa& isa);

  // The segment in which an instruction could start at `address`, or else one that ends there, or else null.
  CodeSegment* find_segment(int64_t address);

  // Null if there is no legal instruction at `address`.
  const Operation* find_operation(int64_t address);

  // By rising address, whether or not they are ever reached.
  std::vector<const Operation*> find_signals_and_waits();

 private:
  References references_;
  std::deque<CodeSegment> segments_;
};

}  // namespace npu::emu
