// Hands each stretch of code to the scheduler. This waits for the end of the source: only then is it known what each
// symbol is, and which labels can be reached from outside their stretch.
#include <llvm/BinaryFormat/ELF.h>

#include "asm/assemble/instructions.h"
#include "asm/assemble/room.h"
#include "asm/assemble/stages.h"

namespace npu::assemble {
namespace {

using schedule::Statement;
using schedule::SymbolFacts;

std::vector<Stretch*> all_stretches(Assembly& assembly) {
  std::vector<Stretch*> stretches;
  for (Section& section : assembly.sections.all()) {
    for (Fragment& fragment : section.fragments) {
      if (Stretch* stretch = std::get_if<Stretch>(&fragment.gap)) stretches.push_back(stretch);
    }
  }
  return stretches;
}

// For each symbol, the stretch that has it as a label, or null.
std::vector<const Stretch*> find_homes(std::span<Stretch* const> stretches, SymbolId symbol_count) {
  std::vector<const Stretch*> homes(symbol_count);
  for (const Stretch* stretch : stretches) {
    for (const Statement& statement : stretch->code) {
      if (statement.info == nullptr) homes[statement.label] = stretch;
    }
  }
  return homes;
}

// Brings in what was defined after the instruction was read, and checks it again in that light.
void update_instruction(Assembly& assembly, const Stretch& stretch, Statement& statement,
                        std::span<const Stretch* const> homes) {
  if (stretch.is_checked[statement.origin]) return;
  const Origin& origin = stretch.origins[statement.origin];
  for (const schedule::Argument& argument : statement.arguments) {
    const Value value = assembly.symbols.substitute({argument.value, argument.symbol});
    if (statement.operand_of(argument).kind == isa::OperandKind::Target &&
        (value.is_constant() || (value.number != 0 && homes[value.symbol] != nullptr))) {
      assembly.reporter.reject(origin.span,
                               "scheduling moves code, so the target must be a label; or use '.sync manual'");
    }
  }
  assembly.draft.start_from(statement, origin, assembly.symbols);
  check_instruction(assembly);
  statement = assembly.draft.to_statement(statement.origin);
}

std::vector<SymbolFacts> describe_symbols(Assembly& assembly) {
  SymbolTable& symbols = assembly.symbols;
  std::vector<SymbolFacts> facts(symbols.count());
  for (SymbolId id = 0; id < facts.size(); ++id) {
    const Symbol& symbol = symbols[id];
    if (!symbol.is_label()) continue;
    // Past a gap that is still open, the offset would be wrong.
    const bool is_placed = symbol.place.fragment == 0 || symbol.place.fragment == Place::kScheduled;
    facts[id] = {is_placed && !symbol.is_weak() ? symbol.place.section : object::kUndefined,
                 assembly.sections.all()[symbol.place.section].header.space, symbol.place.offset, symbol.size};
  }
  for (const auto& [id, size] : assembly.sizes) {
    const Value bytes = symbols.substitute(size.value);
    if (bytes.is_constant() && bytes.number >= 0 && bytes.number <= UINT32_MAX) facts[id].size = bytes.number;
  }
  return facts;
}

void mark_entries(Assembly& assembly, std::span<Stretch* const> stretches, std::span<const Stretch* const> homes,
                  std::span<SymbolFacts> facts) {
  SymbolTable& symbols = assembly.symbols;
  const auto mark = [&](SymbolId id) {
    if (const Value value = symbols.substitute({0, id}); !value.is_constant()) facts[value.symbol].is_entry = true;
  };
  for (SymbolId id = 0; id < facts.size(); ++id) {
    const Symbol& symbol = symbols[id];
    const bool is_offered = symbol.binding != llvm::ELF::STB_LOCAL || symbol.type == llvm::ELF::STT_FUNC ||
                            symbol.name == object::kStartSymbol;
    if (is_offered) mark(symbol.kind == Symbol::Kind::Equated ? symbol.value.symbol : id);
  }
  for (const Section& section : assembly.sections.all()) section.for_each_reference(mark);
  for (const Stretch* stretch : stretches) {
    for (const Statement& statement : stretch->code) {
      for (const schedule::Argument& argument : statement.arguments) {
        if (argument.symbol != kNoSymbol && homes[argument.symbol] != stretch) mark(argument.symbol);
      }
    }
  }
}

void report(Reporter& reporter, const Stretch& stretch, const schedule::Result& result) {
  const auto span_of = [&](const schedule::Message& message) { return stretch.origins[message.origin].span; };
  for (const schedule::Message& problem : result.problems) reporter.error(span_of(problem), "{}", problem.text);
  for (const auto& [message, note] : result.remarks) {
    const bool is_new = reporter.remark(span_of(message), message.text + " [-Rpass-missed]");
    if (is_new && note) reporter.note(span_of(*note), note->text);
  }
}

void rearrange_stretches(Assembly& assembly, std::span<Stretch* const> stretches, std::span<SymbolFacts> facts) {
  if (std::ranges::all_of(stretches, &Stretch::keeps_order)) return;
  schedule::Room room = find_room(assembly, stretches);
  for (Stretch* stretch : stretches) {
    if (stretch->keeps_order) continue;
    schedule::Result result = schedule::rearrange(std::move(stretch->code), facts, room, assembly.cpu);
    if (assembly.options.remarks) report(assembly.reporter, *stretch, result);
    stretch->code = std::move(result.code);
  }
  grow_buffers(assembly, room, facts);
}

}  // namespace

void schedule_stretches(Assembly& assembly) {
  const std::vector<Stretch*> stretches = all_stretches(assembly);
  if (stretches.empty()) return;
  schedule::require_schedulable(*assembly.cpu.isa);
  const std::vector<const Stretch*> homes = find_homes(stretches, assembly.symbols.count());
  for (Stretch* stretch : stretches) {
    std::erase_if(stretch->code, [&](Statement& statement) {
      return statement.info != nullptr && !attempt([&] { update_instruction(assembly, *stretch, statement, homes); });
    });
  }
  // With instructions missing, the scheduler would only add false alarms. The code is laid out as it stands, so that
  // later stages can report their faults too.
  if (assembly.reporter.has_errors()) return;

  std::vector<SymbolFacts> facts = describe_symbols(assembly);
  mark_entries(assembly, stretches, homes, facts);
  if (assembly.options.overlap) rearrange_stretches(assembly, stretches, facts);
  const schedule::Options options{assembly.options.overlap ? schedule::Mode::Overlapped : schedule::Mode::Serial,
                                  assembly.options.remarks};
  for (Stretch* stretch : stretches) {
    schedule::Result result = schedule::schedule(std::move(stretch->code), facts, assembly.cpu, options);
    report(assembly.reporter, *stretch, result);
    stretch->code = std::move(result.code);
    stretch->synchronizations = std::move(result.synchronizations);
  }
  assembly.reporter.stop_if_errors();
}

}  // namespace npu::assemble
