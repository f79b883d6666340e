// How long each engine works in some piece of code. Engines that use the bus take turns on it; the others run at once.
#pragma once

#include <algorithm>
#include <array>

#include "asm/schedule/block.h"

namespace npu::schedule {

struct BusyCycles {
  double bus = 0;
  std::array<double, kMaxEngines> computing{};

  void add(const isa::Isa& isa, isa::EngineId engine, double cycles) {
    (isa.engines[engine].uses_bus ? bus : computing[engine]) += cycles;
  }

  void add(const BusyCycles& trip, double trips) {
    bus += trips * trip.bus;
    for (int engine = 0; engine < kMaxEngines; ++engine) computing[engine] += trips * trip.computing[engine];
  }

  bool is_limited_by_compute() const { return std::ranges::max(computing) > bus; }

  // What the code would take if the engines overlapped perfectly.
  double bound() const { return std::max(bus, std::ranges::max(computing)); }
};

}  // namespace npu::schedule
