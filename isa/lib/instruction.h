// One instruction with numbers for all its operands, and what the description says about it.
#pragma once

#include <array>
#include <optional>
#include <span>
#include <string>

#include "isa/lib/description.h"

namespace npu::isa {

struct Instruction {
  const InstructionInfo* info = nullptr;
  uint64_t given = 0;  // Bit i is set if the source names operand i. This alone decides which words are encoded.

  // Entries beyond those that `give` and `complete` set are left uninitialised: clearing them would cost an assembler
  // more than encoding does.
  std::array<int64_t, kMaxOperands> values;
  std::array<RegisterId, kMaxOperands> bases;  // The registers of indexed operands.

  explicit Instruction(const InstructionInfo& description) : info(&description) {}

  bool is_given(int operand) const { return (given >> operand & 1) != 0; }

  void give(int operand, int64_t value, RegisterId base = 0) {
    given |= uint64_t{1} << operand;
    values[operand] = value;
    bases[operand] = base;
  }
};

// Fills in the operands that were not given, and checks the whole instruction. If it is not legal, says why.
// Every function below takes a completed, legal instruction.
std::optional<std::string> complete(Instruction& instruction);

// Why this machine cannot run it; null if it can.
inline const char* unmet_need(const Instruction& instruction, const Configuration& configuration) {
  const auto find = instruction.info->unmet_need;
  return find == nullptr ? nullptr : find(instruction, configuration);
}

bool suits(const OperandInfo& operand, int64_t value);

// Why `value` does not suit `operand`, with what would; nothing if it does.
std::optional<std::string> misfit(const OperandInfo& operand, int64_t value);

// The same instruction in the fewest words: no operand is given that has its default value.
Instruction shortest_form(const Instruction& instruction);

// Up to three dimensions of evenly spaced runs of bytes.
struct StridedRange {
  struct Repeat {
    int64_t count = 1;
    int64_t stride = 0;  // In bytes; may be zero or negative.
  };

  int64_t bytes = 0;
  std::array<Repeat, 3> repeats;  // Innermost first.

  bool empty() const;

  // The first and last byte touched, relative to the start of the first run. Saturates far beyond any memory.
  Interval extent() const;
};

struct Effect {
  bool writes = false;
  int operand = 0;  // Holds the address; its `spaces()` say where that may be.
  int64_t alignment = 1;
  StridedRange range;  // Never empty.
};

struct Effects {
  std::array<Effect, 8> list;
  size_t count = 0;

  void add(const Effect& effect) {
    if (!effect.range.empty()) list[count++] = effect;
  }

  const Effect* begin() const { return list.data(); }
  const Effect* end() const { return list.data() + count; }
};

// All the memory that the instruction may touch. The ranges do not depend on any address.
Effects effects_of(const Instruction& instruction);

struct Cost {
  int64_t cycles = 0;  // On its engine, start-up aside; for an engine that uses the bus, in beats.
  int64_t macs = 0;
  int64_t bus_bytes = 0;
};

Cost cost_of(const Instruction& instruction, const Configuration& configuration);

// The instruction as its engine receives it: each register that it reads is replaced by its contents, and each indexed
// operand by its sum.
Instruction capture(const Instruction& instruction, std::span<const uint32_t> registers);

}  // namespace npu::isa
