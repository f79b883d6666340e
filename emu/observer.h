// How tools look into a run: the timeline, the profile, the debugger and the log are all observers. None can change
// what the program does, and a run without any pays nothing for them.
#pragma once

#include <span>

#include "emu/machine/machine.h"
#include "emu/timing/engines.h"

namespace npu::emu {

// An instruction that has had all its effect. On the scalar unit, that is at once.
struct Completion {
  const Operation& operation;
  Span span;
  const isa::Instruction* captured = nullptr;  // Null for a signal or a wait in a queue.
  std::span<const Access> accesses;
  const Write* write = nullptr;  // Null if it wrote no memory.
};

class Observer {
 public:
  virtual ~Observer() = default;

  // Asked once each time that the scalar unit comes to an instruction. If it stops, the engines still do all they can.
  virtual bool stops_before(const Operation& /*operation*/) { return false; }

  // The scalar unit came to an instruction at `span.reached`, and executes or issues it at `span.passed`.
  virtual void step(const Span& /*span*/) {}

  // In the order of simulated time.
  virtual void complete(const Completion& /*completion*/) {}

  // The sample has ended, stopped or faulted.
  virtual void finish(const Machine& /*machine*/, std::span<const int64_t> /*events*/, int64_t /*cycle*/) {}

  // Last of all, for one of `Observation::make_observer`'s. Samples conclude in order and one at a time, and none does
  // after one that failed.
  virtual void conclude(int64_t /*sample*/, bool /*ended_well*/) {}
};

}  // namespace npu::emu
