// Runs a model on several targets, and holds each to the reference, inside the model and at its outputs.
//
//   imported graph ---- reference ----+
//         | optimize                  |  differ: a pass is at fault
//   optimised graph --- reference ----+
//         | compile                   |  differ: the back end, the scheduler or the emulator is
//   program ----------- target -------+
//
// A target is watched while it runs the program that a user would get, so looking changes no fusion, no schedule and no
// memory plan.
#pragma once

#include <span>

#include "runtime/check/case.h"
#include "runtime/check/difference.h"
#include "runtime/check/standard.h"
#include "runtime/host/targets.h"

namespace npu::runtime {

enum class Outcome {
  Agrees,
  Differs,
  NotRun,  // This machine lacks the target's tools or hardware.
  Failed,  // Compiling or running it ended in an error.
};

struct Verdict {
  std::string target;
  Outcome outcome = Outcome::Failed;
  std::string agreement = "failed";  // The outcome in words.
  std::string device;
  std::optional<int64_t> cycles;
  std::optional<double> seconds_per_sample;
  int64_t tensors_compared = 0;
  std::optional<Difference> difference;  // At the first operator that has one.
  std::optional<Diagnostic> origin;      // Of that difference: an instruction, or the optimiser.
  std::vector<Diagnostic> errors;

  void blame(Difference first);
  bool is_bad() const { return outcome == Outcome::Differs || outcome == Outcome::Failed; }
};

// The user's own answers. The tolerance is for them alone: targets must equal the reference.
struct Expectation {
  Batch outputs;
  double tolerance = 0;
};

class Checker {
 public:
  // Runs the reference. `test` must outlive it.
  Checker(const Case& test, RunOptions options, bool takes_times = false);

  const Standard& standard() const { return imported_; }

  Verdict judge(const Target& target) { return judge(target, options_.cpu); }
  Verdict judge(const Target& target, const isa::Cpu& cpu);

  // For a runner that was not compiled from the graph, so that only its outputs can be compared.
  Verdict judge_outputs(std::string name, Runner& runner) const;

 private:
  void optimize_once();
  void look_inside(Runner& runner, Verdict& verdict) const;
  void compare_outputs(const Batch& outputs, Verdict& verdict) const;
  void run_plainly(Runner& runner, Verdict& verdict) const;

  const Case& test_;
  RunOptions options_;
  bool takes_times_;
  Standard imported_;
  ir::Graph optimized_graph_;
  std::optional<Standard> optimized_;
  std::optional<Difference> optimizer_fault_;
};

// Amends the verdicts of targets that equal the reference, and says whether that meets the expectation.
bool hold_to(const Expectation& expected, const Standard& standard, std::span<Verdict> verdicts);

// A remark for each output that takes so few values that agreement on it shows little.
std::vector<std::string> find_dull_outputs(const Standard& standard);

}  // namespace npu::runtime
