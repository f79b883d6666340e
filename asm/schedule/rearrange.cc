#include "asm/schedule/rearrange.h"

#include <algorithm>

#include "asm/schedule/structure.h"

namespace npu::schedule {

Result rearrange(std::vector<Statement> code, std::span<SymbolFacts> symbols, Room& room, const isa::Cpu& cpu) {
  Result stretch{.code = std::move(code)};
  const Structure structure = find_structure(stretch.code, symbols, *cpu.isa);
  if (!structure.problems.empty()) return stretch;  // `schedule` reports them.
  for (size_t at = 0; at < stretch.code.size(); ++at) {
    if (role_of(stretch.code[at]) != isa::Role::Loop || !structure.breaks_block[at]) continue;
    stretch.remarks.push_back({{stretch.code[at].origin,
                                "this loop gets no copies and no stages: it holds a branch, a call or their target"}});
  }
  if (std::ranges::count(stretch.code, isa::Role::Loop, role_of) > 0 && can_write_everything(*cpu.isa)) {
    // Copies come first: they remove the dependences that would forbid any other order.
    copy_buffers(stretch, symbols, room, cpu);
    prioritize_loads(stretch.code, cpu);
    pipeline_loops(stretch, symbols, room.free_registers, cpu);
  }
  overtake_full_queues(stretch.code, symbols, cpu);
  return stretch;
}

}  // namespace npu::schedule
