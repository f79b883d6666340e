// Assembly means what it would if each instruction finished before the next began. The machine's engines run side by
// side with no interlocks. The scheduler closes that gap: it adds the signals and waits that keep the meaning, and as
// few as it can, so that transfers overlap with compute.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "asm/object/object.h"
#include "isa/lib/cpu.h"

namespace npu::schedule {

// How an operand that may be a float was written. The assembler keeps this until it knows the instruction's types.
enum class Spelling : uint8_t { Checked, Whole, Real };

// An operand that the source gives: `symbol + value`, and for an indexed one also the register `base`.
struct Argument {
  uint8_t operand = 0;
  isa::RegisterId base = 0;
  Spelling spelling = Spelling::Checked;
  object::SymbolId symbol = object::kNoSymbol;
  int64_t value = 0;
};

// A legal instruction, or a label. A target is always a symbol. A loop has no target yet: the assembler pairs it with
// its end afterwards.
struct Statement {
  const isa::InstructionInfo* info = nullptr;  // Null for a label.
  object::SymbolId label = object::kNoSymbol;
  uint32_t origin = 0;  // The caller's note of where it came from. Added statements take that of the one they serve.
  std::vector<Argument> arguments;

  const isa::OperandInfo& operand_of(const Argument& argument) const { return info->operands[argument.operand]; }
};

// What is known of a symbol before linking.
struct SymbolFacts {
  object::SectionId section = object::kUndefined;  // Also undefined if the linker may replace it, as a weak one.
  SpaceId space = kGlobalSpace;
  int64_t offset = 0;     // In its section. Not yet known for a label in scheduled code.
  int64_t size = 0;       // Of a declared buffer, port or sized object; else 0.
  bool is_entry = false;  // Code that this stretch does not hold may call or jump here.
};

// Something said of the statement with this origin.
struct Message {
  uint32_t origin = 0;
  std::string text;
};

// Overlap that was missed, and why.
struct Remark {
  Message message;
  std::optional<Message> note;  // At the other statement, if two are involved.
};

// A signal or a wait that is to be added. They often outnumber the statements, so they are kept small, and apart.
struct Synchronization {
  enum class Kind : uint8_t { Signal, Wait, Prime, Collect };  // Their order, where they come before one statement.

  uint32_t before = 0;  // Statements. Either may be one past the last.
  uint32_t serves = 0;
  Kind kind = Kind::Signal;
  isa::EngineId engine = 0;
  uint8_t event = 0;
  uint32_t count = 1;

  isa::Role role() const { return kind == Kind::Signal || kind == Kind::Prime ? isa::Role::Signal : isa::Role::Wait; }
};

struct Result {
  std::vector<Statement> code;
  std::vector<Synchronization> synchronizations;  // In the order in which they go into `code`.
  std::vector<Message> problems;                  // If there are any, `code` is of no use.
  std::vector<Remark> remarks;
};

// With `Serial`, each instruction finishes before the next is issued.
enum class Mode { Overlapped, Serial };

struct Options {
  Mode mode = Mode::Overlapped;
  bool wants_remarks = false;
};

// Fails for an ISA with more engines than the scheduler knows, or too few events for them.
void require_schedulable(const isa::Isa& isa);

// Schedules one unbroken stretch of code. Whenever control enters or leaves it, other than by a halt, the
// engines are idle and every event is zero. `symbols` is indexed by SymbolId.
Result schedule(std::vector<Statement> code, std::span<const SymbolFacts> symbols, const isa::Cpu& cpu,
                const Options& options);

}  // namespace npu::schedule
