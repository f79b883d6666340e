// Gives a loop's loads the bus before its stores, if compute is what limits the loop. An engine is then waiting for
// what a load brings, while a store only frees a copy that is not needed until some trips later. Where the bus is the
// limit, the two take turns: loads that always won would run in bursts, with the bus idle between them.
#include <algorithm>

#include "asm/schedule/busy.h"
#include "asm/schedule/rearrange.h"
#include "asm/schedule/structure.h"

namespace npu::schedule {
namespace {

bool has_priority(const Statement& statement) { return statement.info != nullptr && !statement.info->priority.empty(); }

uint8_t priority_operand(const Statement& statement) { return statement.info->find_operand(statement.info->priority); }

bool is_load(const Statement& statement) {
  return std::ranges::none_of(isa::effects_of(instruction_of(statement)), [&](const isa::Effect& effect) {
    return effect.writes && statement.info->operands[effect.operand].spaces().contains(kGlobalSpace);
  });
}

// An inner loop whose count is not a plain number is taken to make one trip.
bool is_limited_by_compute(std::span<const Statement> body, const isa::Cpu& cpu) {
  BusyCycles busy;
  std::vector<double> repeats = {1};
  for (const Statement& statement : body) {
    if (role_of(statement) == isa::Role::Loop) {
      repeats.push_back(repeats.back() * static_cast<double>(std::max<int64_t>(statement.arguments.front().value, 1)));
    }
    if (role_of(statement) == isa::Role::EndLoop) repeats.pop_back();
    if (!is_engine_work(statement)) continue;
    busy.add(*cpu.isa, statement.info->engine, repeats.back() * static_cast<double>(cycles_of(statement, cpu)));
  }
  return busy.is_limited_by_compute();
}

void prioritize_in(std::span<Statement> body, const isa::Cpu& cpu) {
  std::vector<Statement*> loads;
  bool stores = false;
  for (Statement& statement : body) {
    if (!has_priority(statement)) continue;
    // One priority in the source leaves them all to its author.
    if (std::ranges::count(statement.arguments, priority_operand(statement), &Argument::operand) > 0) return;
    if (is_load(statement)) {
      loads.push_back(&statement);
    } else {
      stores = true;
    }
  }
  if (!stores || loads.empty() || !is_limited_by_compute(body, cpu)) return;
  for (Statement* load : loads) load->arguments.push_back({.operand = priority_operand(*load), .value = 1});
}

}  // namespace

void prioritize_loads(std::span<Statement> code, const isa::Cpu& cpu) {
  size_t head = 0;
  int depth = 0;
  for (size_t at = 0; at < code.size(); ++at) {
    if (role_of(code[at]) == isa::Role::Loop && depth++ == 0) head = at;
    if (role_of(code[at]) == isa::Role::EndLoop && --depth == 0)
      prioritize_in(code.subspan(head + 1, at - head - 1), cpu);
  }
}

}  // namespace npu::schedule
