// Keeps code short however many tiles there are: finds the loops in it, and then the instructions that run them.
#pragma once

#include <vector>

#include "codegen/npu/code.h"

namespace npu::backend {

// Takes the code of a loop's trips one by one. Those that differ only by even steps in their addresses become a loop
// again, so edge tiles are peeled with no rule for each kind of edge.
class Roller {
 public:
  void add(Code trip);
  Code finish();

 private:
  void flush();

  Code done_;
  Code first_;  // Of the current run.
  int64_t trips_ = 0;
  std::vector<int64_t> offsets_;  // Of the addresses in the latest trip.
  std::vector<int64_t> steps_;
};

// Replaces loops, steps and indices by the instructions that count trips and step registers. The first `arguments`
// registers after the zero keep their values; code that has any has no index.
Code assign_registers(const isa::Isa& isa, Code code, size_t arguments = 0);

}  // namespace npu::backend
