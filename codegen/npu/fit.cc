// Keeps a program within the user's limits on memory, by trying strategies that trade more and more speed for it.
//
// No strategy depends on the arena's limit. So the least arena that any of them takes is exactly the least limit that
// works, and each size that an error suggests has been tried.

#include <algorithm>

#include "codegen/npu/program.h"

namespace npu::backend {
namespace {

// The last is for when the layers of a group cannot all have their staging at once.
constexpr Strategy kStrategies[] = {{10, true, 0},  {10, true, 64}, {11, true, 64}, {12, true, 64},
                                    {13, true, 64}, {14, true, 64}, {10, false}};

class Fitter {
 public:
  Fitter(const ir::Graph& graph, const isa::Cpu& cpu, const Options& options)
      : graph_(graph), cpu_(cpu), options_(options) {}

  Program run() {
    const int64_t capacity = cpu_.configuration.scratchpad_bytes;
    const int64_t scratchpad_bytes = std::min(options_.scratchpad_limit.value_or(capacity), capacity);
    const int64_t arena_limit = options_.arena_limit.value_or(INT64_MAX);
    std::optional<int64_t> least_arena;
    for (const Strategy& strategy : kStrategies) {
      std::optional<Program> program = build(scratchpad_bytes, strategy, options_.arena_limit ? Run::Dry : Run::Full);
      if (!program) continue;
      if (!options_.arena_limit) return std::move(*program);
      const int64_t arena_bytes = program->homes.arena_bytes;
      if (arena_bytes <= arena_limit)
        return build_program(graph_, cpu_, options_, scratchpad_bytes, strategy, Run::Full);
      least_arena = std::min(least_arena.value_or(arena_bytes), arena_bytes);
    }
    if (least_arena) {
      fail("the model does not fit in an arena of {} bytes; beside a scratchpad of {} it needs {}", arena_limit,
           scratchpad_bytes, *least_arena);
    }
    if (!fits(capacity)) throw Error(obstacle_);
    fail("the model does not fit in a scratchpad of {} bytes; it needs {}", scratchpad_bytes,
         find_least_scratchpad(scratchpad_bytes, capacity));
  }

 private:
  std::optional<Program> build(int64_t scratchpad_bytes, const Strategy& strategy, Run run) {
    try {
      return build_program(graph_, cpu_, options_, scratchpad_bytes, strategy, run);
    } catch (const OutOfRoom& error) {
      obstacle_ = error.diagnostics();
      return std::nullopt;
    }
  }

  bool fits(int64_t scratchpad_bytes) {
    return std::ranges::any_of(
        kStrategies, [&](const Strategy& strategy) { return build(scratchpad_bytes, strategy, Run::Dry).has_value(); });
  }

  int64_t find_least_scratchpad(int64_t too_few_bytes, int64_t enough_bytes) {
    while (too_few_bytes + 1 < enough_bytes) {
      const int64_t middle = (too_few_bytes + enough_bytes) / 2;
      (fits(middle) ? enough_bytes : too_few_bytes) = middle;
    }
    return enough_bytes;
  }

  const ir::Graph& graph_;
  const isa::Cpu& cpu_;
  const Options& options_;
  std::vector<Diagnostic> obstacle_;  // Why the latest strategy failed.
};

}  // namespace

Program compile_to_program(const ir::Graph& graph, const isa::Cpu& cpu, const Options& options) {
  if (!cpu.isa->has_costs)
    fail("models cannot be compiled for {}; only npu-as, npu-ld and npu-objdump support it", cpu.configuration.name);
  return Fitter(graph, cpu, options).run();
}

}  // namespace npu::backend
