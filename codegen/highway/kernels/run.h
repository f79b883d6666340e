// Takes a program's steps in order.
#pragma once

#include <bit>
#include <cfenv>
#include <cstdint>
#include <limits>

#include "codegen/highway/kernels/program.h"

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

using Kernel = void(const Task& task);

inline void spread_step(const Job& job, const Step& step, Kernel* kernel) {
  struct Context {
    Job job;  // A copy, so that another core fetches all that it needs at once.
    const Step& step;
    Kernel* kernel;
  } context = {job, step, kernel};
  const auto work = [](void* pointer, int part) {
    const StandardFloats floats;
    const Context& shared = *static_cast<Context*>(pointer);
    shared.kernel({shared.job, shared.step, part});
  };
  job.spread(job.pool, work, &context, static_cast<int>(step.parts));
}

inline void run_steps(const Job& job, Range range, Kernel* const* kernels) {
  const StandardFloats floats;
  const uint8_t* const constants = job.spaces[static_cast<int>(Space::Constants)];
  const auto* const steps = reinterpret_cast<const Step*>(constants + *reinterpret_cast<const int64_t*>(constants));
  for (const Step* step = steps + range.begin; step < steps + range.end; ++step) {
    if (step->parts > 1 && job.spread != nullptr) {
      spread_step(job, *step, kernels[step->kernel]);
    } else {
      for (int64_t part = 0; part < step->parts; ++part) kernels[step->kernel]({job, *step, part});
    }
  }
}

}  // namespace npu::highway
