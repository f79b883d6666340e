// Takes a program's steps in order.
#pragma once

#include <bit>
#include <cfenv>
#include <cstdint>
#include <cstring>
#include <limits>

#include "codegen/highway/kernels/plans.h"

namespace npu::highway {

// While it lives, this thread rounds to nearest and keeps denormals, which a program linked with -ffast-math does not.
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
  // Asking is many times quicker than setting.
  static bool is_standard() {
    const volatile float least = std::numeric_limits<float>::denorm_min();
    return std::bit_cast<uint32_t>(least + least) != 0 && std::fegetround() == FE_TONEAREST;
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
    const Space space = rolling_space(turn->member);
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

inline void run_part(const Job& job, Kernel* const* kernels, const Step& step, int64_t part) {
  const auto [constants, arena, state] = job.spaces;
  uint8_t* const own = arena + header_of(job).own_offset + part * header_of(job).own_bytes;
  uint8_t* spaces[static_cast<int>(rolling_space(kMaxRolling))] = {constants, arena, state, own};
  Task{job, kernels, spaces, step, part}.run();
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
