// How one target did on one case, and what is to blame if it did badly.
#pragma once

#include <optional>

#include "runtime/check/difference.h"
#include "support/base/diagnostic.h"

namespace npu::runtime {

enum class Outcome {
  Agrees,
  Differs,
  NotRun,  // This machine lacks the target's tools or hardware.
  Failed,  // Compiling or running it ended in an error.
};

// Where a run ended in an error, a crash or a hang.
struct Stop {
  std::vector<std::string> operators;  // As in `Difference`.
  int64_t sample = 0;
};

struct FaultyPass {
  std::string name;
  size_t position = 0;  // How many passes run before it.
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
  std::optional<Diagnostic> origin;      // Of that difference: an instruction, or a pass.
  std::optional<FaultyPass> pass;
  std::optional<Stop> stop;
  std::vector<Diagnostic> errors;

  void blame(Difference first);

  // Gives the outcome that the difference and the errors call for. A run that ends in an error has often gone wrong
  // before that, so a difference comes first.
  void conclude();

  bool is_bad() const { return outcome == Outcome::Differs || outcome == Outcome::Failed; }
  std::vector<std::string> blamed_operators() const;
};

}  // namespace npu::runtime
