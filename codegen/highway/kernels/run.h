// Takes a program's steps in order.
#pragma once

#include <cfenv>
#include <cstdint>
#include <cstring>

#include "codegen/highway/kernels/plans.h"

namespace npu::highway {

// While it lives, this thread rounds to nearest, traps nothing, and keeps denormals, which a program linked with
// -ffast-math does not.
class StandardFloats {
 public:
  StandardFloats() {
    if (was_standard_) return;
    std::fegetenv(&saved_);
    std::fesetenv(FE_DFL_ENV);
  }
  StandardFloats(const StandardFloats&) = delete;
  StandardFloats& operator=(const StandardFloats&) = delete;
  ~StandardFloats() {
    if (!was_standard_) std::fesetenv(&saved_);
  }

 private:
  // Asking is many times quicker than setting. <cfenv> cannot tell: on x86 it asks the x87 unit, and not the vectors'.
  static bool is_standard() {
#if defined(__x86_64__)
    constexpr unsigned kStatusFlags = 0x3f;
    constexpr unsigned kNoTraps = 0x1f80;
    return (__builtin_ia32_stmxcsr() & ~kStatusFlags) == kNoTraps;
#elif defined(__aarch64__)
    uint64_t control = 0;
    asm volatile("mrs %0, fpcr" : "=r"(control));
    return control == 0;
#else
    return false;
#endif
  }

  bool was_standard_ = is_standard();
  std::fenv_t saved_ = {};
};

// The kernel of a group: its members take turns, each making the next few rows of its output.
inline void take_turns(const Task& task) {
  const auto& plan = task.plan<Stripes>();
  const List<Turn> turns = task.at(plan.turns)[task.part];
  for (const Turn* turn = task.at(turns); turn < task.at(turns) + turns.size; ++turn) {
    const auto& [step, buffer, row_bytes] = task.at(plan.members)[turn->member];
    const Space space = Space::Rolling + turn->member;
    uint8_t* const top = task.at(buffer);
    if (turn->dropped_rows > 0) {
      std::memmove(top, top + turn->dropped_rows * row_bytes, (turn->rows.begin - turn->top) * row_bytes);
    }
    task.spaces[static_cast<int>(space)] = top - turn->top * row_bytes;
    if (turn->rows.begin == turn->rows.end) continue;
    Task{task.job, task.kernels, task.spaces, step, task.part, &turn->rows}.run();
    if (task.job.watch != nullptr && turn->member + 1 < plan.members.size) {
      task.job.watch(task.job.watcher, space, task.at({space, 0}), turn->rows * row_bytes);
    }
  }
}

inline const Header& header_of(const Job& job) { return *reinterpret_cast<const Header*>(job.spaces[0]); }

// Where each space starts, as one part sees it.
inline uint8_t** spaces_of(const Job& job, int64_t part) {
  return reinterpret_cast<uint8_t**>(job.spaces[1] + header_of(job).own_offset + part * header_of(job).own_bytes);
}

inline void list_spaces(const Job& job, int64_t part) {
  uint8_t** const spaces = spaces_of(job, part);
  const auto set = [&](Space space, const void* origin) {
    spaces[static_cast<int>(space)] = static_cast<uint8_t*>(const_cast<void*>(origin));
  };
  std::memcpy(static_cast<void*>(spaces), static_cast<const void*>(job.spaces), sizeof job.spaces);
  set(Space::Own, static_cast<const void*>(spaces));
  for (int64_t port = 0; port < header_of(job).inputs; ++port) set(input_space(port), job.inputs[port]);
  for (int64_t port = 0; port < header_of(job).outputs; ++port) set(output_space(port), job.outputs[port]);
}

inline void run_part(const Job& job, Kernel* const* kernels, const Step& step, int64_t part) {
  Task{job, kernels, spaces_of(job, part), step, part}.run();
}

inline void spread_step(const Job& job, Kernel* const* kernels, const Step& step) {
  struct alignas(kAlignment) Context {
    Job job;  // A copy, so that another core fetches all that it needs at once.
    Kernel* const* kernels;
    const Step& step;
  } context = {job, kernels, step};
  const auto work = [](void* pointer, int part) {
    const StandardFloats floats;
    const Context& shared = *static_cast<Context*>(pointer);
    run_part(shared.job, shared.kernels, shared.step, part);
  };
  job.spread(job.pool, work, &context, static_cast<int>(step.parts));
}

inline void run_steps(const Job& job, Range range, Kernel* const* kernels) {
  const StandardFloats floats;
  for (int64_t part = 0; part < header_of(job).parts; ++part) list_spaces(job, part);
  const auto* const steps = reinterpret_cast<const Step*>(job.spaces[0] + header_of(job).steps.offset);
  for (const Step* step = steps + range.begin; step < steps + range.end; ++step) {
    if (step->parts > 1 && job.spread != nullptr) {
      spread_step(job, kernels, *step);
    } else {
      for (int64_t part = 0; part < step->parts; ++part) run_part(job, kernels, *step, part);
    }
  }
}

}  // namespace npu::highway
