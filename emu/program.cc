#include "emu/program.h"

#include <algorithm>
#include <utility>

#include "emu/pulse/semantics.h"
#include "isa/lib/formula.h"

namespace npu::emu {
namespace {

Semantics semantics_of(const isa::Isa& isa, const std::string& name) {
  if (&isa != &pulse::kIsa)
    fail_at(name, "a program for '{}' runs only inside a model, which gives it its memory", isa.name);
  return pulse::dispatch;
}

// A transfer that starts in no segment is about to fault, and a fill of the chip touches none.
MemorySpeed speed_of(const isa::Instruction& transfer, const Executable& executable) {
  const Configuration& machine = executable.configuration;
  if (!machine.has_own_speeds()) return machine.bus_speed();
  for (const isa::Effect& effect : effects_of(transfer)) {
    if (!transfer.info->operands[effect.operand].spaces().contains(kGlobalSpace)) continue;
    const auto segment = std::ranges::find_if(executable.segments, [&](const Segment& each) {
      return each.space == kGlobalSpace &&
             static_cast<uint32_t>(transfer.values[effect.operand] - each.address) < each.size;
    });
    if (segment != executable.segments.end()) return machine.speed_of(segment->region);
  }
  return machine.bus_speed();
}

}  // namespace

Program::Program(Executable linked, std::string program_name)
    : name(std::move(program_name)),
      executable(std::move(linked)),
      cpu(isa::cpu_of(executable.configuration, name)),
      execute(semantics_of(*cpu.isa, name)),
      code(executable, *cpu.isa) {}

Timing Program::timing_of(const isa::Instruction& captured) const {
  isa::Cost cost = cost_of(captured, cpu.configuration);
  if (!isa().engines[captured.info->engine].uses_bus) return {cost};
  const MemorySpeed speed = speed_of(captured, executable);
  cost.cycles = isa::formula::narrow(isa::formula::Wide{cost.cycles} * speed.beat_cycles);
  return {cost, speed.latency_cycles};
}

}  // namespace npu::emu
