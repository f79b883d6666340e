// When each queued instruction runs. This is the whole timing model, which docs/emulator.md puts in words; it knows
// roles, engines and costs, and nothing of what an instruction computes.
//
// An engine reaches the entries of its queue in order. It dwells on each for a while, then moves on; the entry is
// complete then, or for a transfer one latency later. Entries leave the queue in order, once they are complete.
//
//   transfer A | beats | latency ........ |
//   signal             |                  * fires as it leaves
//   transfer B         | beats | latency ........ |
#pragma once

#include <functional>
#include <vector>

#include "emu/machine/code.h"
#include "emu/machine/queue.h"
#include "emu/timing/bus.h"
#include "emu/timing/jitter.h"
#include "isa/lib/cpu.h"

namespace npu::emu {

// One instruction's time at the head of its engine.
struct Span {
  const Operation* operation = nullptr;
  int64_t reached = kNever;
  int64_t passed = kNever;
  int64_t completed = kNever;
};

class Engines {
 public:
  // Both are called in the order of simulated time.
  struct Hooks {
    std::function<void(const Operation&)> start;  // As an engine starts on work, and only under jitter.
    std::function<void(const Span&)> retire;      // As an entry leaves its queue.
  };

  // `jitter` may be null.
  Engines(const isa::Cpu& cpu, Jitter* jitter, Hooks hooks);

  // The earliest cycle at which anything can happen without the scalar unit's help; `kNever` if nothing can.
  int64_t next_change() const { return next_change_; }

  // Does all that happens as `cycle` begins, which is no later than `next_change()`.
  void advance_to(int64_t cycle) {
    now_ = cycle;
    if (cycle == next_change_) settle();
  }

  // What the scalar unit does during the current cycle. The engines see it in the next.
  bool has_room(isa::EngineId engine) const { return std::ssize(engines_[engine].queue) < cpu_.isa->queue_depth; }
  void enqueue(const Operation& operation, int64_t cycles, int64_t latency_cycles);
  void signal(const Operation& operation);
  bool try_wait(const Operation& operation);

  std::span<const int64_t> events() const { return events_; }
  int64_t busy_cycles(isa::EngineId engine) const { return engines_[engine].busy_cycles; }

  // The oldest entry in the engine's queue, or null.
  const Operation* oldest(isa::EngineId engine) const;

 private:
  struct Entry {
    Span span;
    int64_t cycles = 0;
    int64_t latency_cycles = 0;
    bool has_stalled = false;
  };

  struct Engine {
    explicit Engine(size_t queue_depth) : queue(queue_depth) {}

    Queue<Entry> queue;
    size_t passed_count = 0;  // So many entries are behind the engine, and only wait to complete.
    int64_t work_ends = -1;   // When its latest work ends, on an engine that does not use the bus.
    int64_t stall_ends = -1;
    int64_t busy_cycles = 0;
    // It is left alone until this cycle, or until it is through with the entry that it dwells on.
    int64_t next_change = kNever;
    const Operation* dwells_on = nullptr;
  };

  void settle();
  bool update(isa::EngineId id);
  bool move_on(isa::EngineId id);
  bool stalls_before(isa::EngineId id, Entry& entry);
  void start_work(isa::EngineId id, Entry& entry);
  bool is_through_with(isa::EngineId id, const Operation& operation) const;
  bool retire_oldest(Engine& engine);

  const isa::Cpu& cpu_;
  Jitter* jitter_;
  Hooks hooks_;
  std::vector<Engine> engines_;
  std::vector<int64_t> events_;
  Bus bus_;
  int64_t now_ = 0;
  int64_t next_change_ = kNever;
};

}  // namespace npu::emu
