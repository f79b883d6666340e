// A program that is ready to run: what stays the same from one sample to the next.
#pragma once

#include <string>

#include "emu/machine/code.h"
#include "emu/machine/fault.h"
#include "emu/machine/machine.h"

namespace npu::emu {

struct Timing {
  isa::Cost cost;
  int64_t latency_cycles = 0;
};

struct Program {
  Program(Executable linked, std::string program_name);
  Program(const Program&) = delete;
  Program& operator=(const Program&) = delete;

  const isa::Isa& isa() const { return *cpu.isa; }

  // With the speed of the region of global memory that it touches, if any. `cost.cycles` then counts slow beats in
  // full.
  Timing timing_of(const isa::Instruction& captured) const;

  std::string name;  // Stands for the program in errors.
  Executable executable;
  isa::Cpu cpu;
  Semantics execute;
  mutable Code code;  // Decodes on demand.
};

}  // namespace npu::emu
