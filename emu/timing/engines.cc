#include "emu/timing/engines.h"

#include <algorithm>
#include <utility>

namespace npu::emu {

using isa::Role;

Engines::Engines(const isa::Cpu& cpu, Jitter* jitter, Hooks hooks)
    : cpu_(cpu),
      jitter_(jitter),
      hooks_(std::move(hooks)),
      engines_(cpu.isa->engines.size(), Engine(cpu.isa->queue_depth)),
      events_(cpu.isa->event_count),
      bus_(engines_.size()) {}

void Engines::enqueue(const Operation& operation, int64_t cycles, int64_t latency_cycles) {
  Engine& engine = engines_[operation.engine];
  if (engine.passed_count == engine.queue.size()) next_change_ = engine.next_change = now_ + 1;
  engine.queue.add() = {{&operation}, cycles, latency_cycles};
}

void Engines::signal(const Operation& operation) {
  events_[operation.event] += operation.count;
  next_change_ = now_ + 1;
}

bool Engines::try_wait(const Operation& operation) {
  if (events_[operation.event] < operation.count) return false;
  events_[operation.event] -= operation.count;
  return true;
}

const Operation* Engines::oldest(isa::EngineId engine) const {
  const Queue<Entry>& queue = engines_[engine].queue;
  return queue.size() == 0 ? nullptr : queue[0].span.operation;
}

// Signals and waits take no time, so a chain of them runs through several engines within one cycle.
void Engines::settle() {
  if (now_ == bus_.next_release()) bus_.advance_to(now_);
  for (bool has_signalled = true; std::exchange(has_signalled, false);) {
    for (size_t id = 0; id < engines_.size(); ++id) {
      const Engine& engine = engines_[id];
      if (engine.next_change <= now_ || (engine.dwells_on != nullptr && is_through_with(id, *engine.dwells_on)))
        has_signalled |= update(id);
    }
  }
  next_change_ = bus_.next_release();
  for (const Engine& engine : engines_) next_change_ = std::min(next_change_, engine.next_change);
}

// Does all that the engine can do now, and says whether it has signalled.
bool Engines::update(isa::EngineId id) {
  Engine& engine = engines_[id];
  while (move_on(id)) continue;
  bool has_signalled = false;
  while (engine.passed_count > 0 && engine.queue[0].span.completed <= now_) has_signalled |= retire_oldest(engine);

  engine.next_change = engine.passed_count > 0 ? engine.queue[0].span.completed : kNever;
  if (engine.work_ends > now_) engine.next_change = std::min(engine.next_change, engine.work_ends);
  if (engine.stall_ends > now_) engine.next_change = std::min(engine.next_change, engine.stall_ends);
  return has_signalled;
}

// Takes the engine past one more entry, if it can go now.
bool Engines::move_on(isa::EngineId id) {
  Engine& engine = engines_[id];
  if (engine.passed_count == engine.queue.size()) return false;
  Entry& entry = engine.queue[engine.passed_count];
  const Operation& operation = *entry.span.operation;
  const bool is_work = !operation.synchronizes();
  if (entry.span.reached == kNever) {
    if (jitter_ != nullptr && stalls_before(id, entry)) return false;
    entry.span.reached = now_;
    if (is_work) start_work(id, entry);
  }
  engine.dwells_on = is_through_with(id, operation) ? nullptr : &operation;
  if (engine.dwells_on != nullptr) return false;
  if (operation.role == Role::Wait) events_[operation.event] -= operation.count;

  entry.span.passed = now_;
  entry.span.completed = now_ + entry.latency_cycles;
  if (jitter_ != nullptr && is_work) entry.span.completed += jitter_->stall(id);
  ++engine.passed_count;
  return true;
}

bool Engines::stalls_before(isa::EngineId id, Entry& entry) {
  jitter_->note_work(entry.cycles);
  if (!std::exchange(entry.has_stalled, true)) engines_[id].stall_ends = now_ + jitter_->stall(id);
  return engines_[id].stall_ends > now_;
}

void Engines::start_work(isa::EngineId id, Entry& entry) {
  Engine& engine = engines_[id];
  const isa::EngineInfo& info = cpu_.isa->engines[id];
  if (info.uses_bus) {
    bus_.claim(id, now_, entry.cycles, entry.span.operation->priority);
  } else {
    if (engine.work_ends < now_) entry.cycles += info.startup_cycles(cpu_.configuration);
    engine.work_ends = now_ + entry.cycles;
  }
  engine.busy_cycles += entry.cycles;
  if (jitter_ != nullptr) hooks_.start(*entry.span.operation);
}

bool Engines::is_through_with(isa::EngineId id, const Operation& operation) const {
  if (operation.role == Role::Signal) return true;
  if (operation.role == Role::Wait) return events_[operation.event] >= operation.count;
  return !bus_.is_claimed_by(id) && engines_[id].work_ends <= now_;
}

// Says whether it was a signal.
bool Engines::retire_oldest(Engine& engine) {
  const Span span = engine.queue[0].span;
  engine.queue.remove_oldest();
  --engine.passed_count;
  const bool is_signal = span.operation->role == Role::Signal;
  if (is_signal) events_[span.operation->event] += span.operation->count;
  hooks_.retire(span);
  return is_signal;
}

}  // namespace npu::emu
