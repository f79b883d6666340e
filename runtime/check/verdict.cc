#include "runtime/check/verdict.h"

#include "support/base/text.h"

namespace npu::runtime {

void Verdict::blame(Difference first) {
  outcome = Outcome::Differs;
  agreement = format("DIFFERS from the reference, first in '{}'", first.culprit());
  difference = std::move(first);
}

void Verdict::conclude() {
  if (difference) return blame(*difference);
  if (errors.empty()) return;
  outcome = Outcome::Failed;
  agreement = stop ? format("failed in '{}'", one_line(join(stop->operators, " + "))) : "failed";
}

std::vector<std::string> Verdict::blamed_operators() const {
  if (difference) return difference->operators;
  return stop ? stop->operators : std::vector<std::string>();
}

}  // namespace npu::runtime
