#include "emu/timing/engines.h"

#include <algorithm>
#include <utility>

namespace npu::emu {

using isa::Role;

Engines::Engines(const isa::Cpu& cpu, Jitter* jitter, Hooks hooks)
    : cpu_(cpu),
      jitter_(jitter),
      hooks_(std::move(hooks)),
      engines_(cpu.isa->engines.size()),
      events_(cpu.isa->event_count),
      bus_(engines_.size()) {}

void Engines::enqueue(const Operation& operation, int64_t cycles, int64_t latency_cycles) {
  engines_[operation.engine].queue.push_back({{&operation}, cycles, latency_cycles});
  next_change_ = now_ + 1;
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
  const std::deque<Entry>& queue = engines_[engine].queue;
  return queue.empty() ? nullptr : queue.front().span.operation;
}

// Signals and waits take no time, so a chain of them runs through several engines within one cycle.
void Engines::settle() {
  bus_.advance_to(now_);
  for (bool may_have_signalled = true; std::exchange(may_have_signalled, false);) {
    for (size_t id = 0; id < engines_.size(); ++id) {
      while (move_on(id)) continue;
      while (retire_oldest(engines_[id])) may_have_signalled = true;
    }
  }
  next_change_ = find_next_change();
}

// Takes the engine past one more entry, if it can go now.
bool Engines::move_on(isa::EngineId id) {
  Engine& engine = engines_[id];
  if (engine.passed_count == engine.queue.size()) return false;
  Entry& entry = engine.queue[engine.passed_count];
  const bool is_work = !entry.span.operation->synchronizes();
  if (entry.span.reached == kNever) {
    if (jitter_ != nullptr && stalls_before(id, entry)) return false;
    entry.span.reached = now_;
    if (is_work) start_work(id, entry);
  }
  if (!is_through_with(id, entry)) return false;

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
    bus_.claim(id, entry.cycles, entry.span.operation->priority);
  } else {
    if (engine.work_ends < now_) entry.cycles += info.startup_cycles(cpu_.configuration);
    engine.work_ends = now_ + entry.cycles;
  }
  engine.busy_cycles += entry.cycles;
  if (jitter_ != nullptr) hooks_.start(*entry.span.operation);
}

bool Engines::is_through_with(isa::EngineId id, const Entry& entry) {
  const Operation& operation = *entry.span.operation;
  if (operation.role == Role::Signal) return true;
  if (operation.role == Role::Wait) return try_wait(operation);
  return !bus_.is_claimed_by(id) && engines_[id].work_ends <= now_;
}

bool Engines::retire_oldest(Engine& engine) {
  if (engine.passed_count == 0 || engine.queue.front().span.completed > now_) return false;
  const Span span = engine.queue.front().span;
  engine.queue.pop_front();
  --engine.passed_count;
  if (span.operation->role == Role::Signal) events_[span.operation->event] += span.operation->count;
  hooks_.retire(span);
  return true;
}

int64_t Engines::find_next_change() const {
  int64_t next = bus_.next_release();
  for (const Engine& engine : engines_) {
    if (engine.work_ends > now_) next = std::min(next, engine.work_ends);
    if (engine.stall_ends > now_) next = std::min(next, engine.stall_ends);
    if (engine.passed_count > 0) next = std::min(next, engine.queue.front().span.completed);
  }
  return next;
}

}  // namespace npu::emu
