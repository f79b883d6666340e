// One sample's run. The scalar unit takes a step each cycle, and while it is stalled, time leaps to the engines' next
// change. An engine's instruction takes effect as it leaves its queue, so memory changes in the order of simulated
// time, and a program that lacks a wait really sees stale data. Under jitter it may read, or read and write, as soon as
// it starts.
#pragma once

#include <optional>
#include <vector>

#include "emu/course.h"
#include "emu/emulator.h"
#include "emu/machine/control.h"
#include "emu/machine/queue.h"
#include "emu/machine/watchdog.h"
#include "emu/observer.h"
#include "emu/sanitize/sanitizer.h"

namespace npu::emu {

class Simulation {
 public:
  // All but the options must outlive it.
  Simulation(const Program& program, Machine& machine, const Options& options, std::span<Observer* const> observers);

  void chart(Course& course) { course_ = &course; }  // Before the first `advance`.

  // Goes on to the next cycle in which anything happens, or else ends the run and says no. Throws a `Fault`.
  bool advance();

  bool was_stopped() const { return is_stopped_; }
  int64_t cycle() const { return now_; }

  // Those that depend on the run.
  Statistics statistics() const;

 private:
  // An engine's instruction, other than a signal or a wait, from its issue until it leaves its queue.
  struct Work {
    explicit Work(const isa::InstructionInfo& any) : captured(any) {}

    const isa::Instruction& begin(const Operation& issued, std::span<const uint32_t> registers);

    const Operation* operation = nullptr;
    isa::Instruction captured;
    bool has_started = false;
    bool has_run = false;  // Early, that is; `accesses` are then its own.
    bool is_withheld = false;
    std::vector<Access> accesses;
    std::optional<Write> write;  // Kept only where it is withheld or observed.
  };

  void come_to_next_instruction();
  bool pass_time();
  int64_t next_chance_to_step() const;
  bool try_step(const Operation& operation);
  bool is_ready(const Operation& operation);
  void execute_on_scalar_unit(const Operation& operation);
  void issue(const Operation& operation);
  void start(const Operation& operation);
  void run(Work& work);
  void run_early(Work& work);
  void write_withheld(Work& work);
  void retire(const Span& span);
  void execute(const Operation& operation, const isa::Instruction& captured);
  void announce(const Completion& completion) const;
  void check_ending();
  void check_for_deadlock() const;
  void announce_end() const;

  const Program& program_;
  const isa::Isa& isa_;
  Machine& machine_;
  std::span<Observer* const> observers_;
  Control control_;
  std::unique_ptr<Jitter> jitter_;
  Engines engines_;
  Watchdog watchdog_;
  std::optional<Sanitizer> sanitizer_;
  std::vector<Queue<Work>> work_;  // By engine.
  Course* course_ = nullptr;
  Statistics statistics_;
  const Operation* latest_ = nullptr;  // That the scalar unit came to.
  bool is_stopped_ = false;
  int64_t now_ = 0;
  int64_t latest_step_ends_ = 0;
  int64_t stall_ends_ = 0;  // Jitter holds the scalar unit until then.
};

}  // namespace npu::emu
