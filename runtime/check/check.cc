#include "runtime/check/check.h"

#include <algorithm>
#include <map>
#include <utility>

#include "codegen/passes/optimize.h"
#include "runtime/host/compare.h"
#include "runtime/host/timing.h"
#include "support/base/text.h"

namespace npu::runtime {
namespace {

// Keeps the earliest of the wrong tensors that it is shown: by sample, and then by operator.
class FirstFault {
 public:
  explicit FirstFault(const Standard& standard)
      : standard_(standard), steps_(standard.graph().tensors.size()), is_seen_(steps_.size()) {
    const std::vector<ir::Operator>& operators = standard.graph().operators;
    for (size_t step = 0; step < operators.size(); ++step) steps_[operators[step].output] = step;
  }

  void look(const Sighting& seen) {
    is_seen_[seen.tensor] = true;
    const std::pair order(seen.sample, steps_[seen.tensor]);
    if (first_ && first_->order <= order) return;
    const uint64_t print = fingerprint(standard_.graph()[seen.tensor].type.element, seen.bytes);
    if (print == standard_.fingerprint_of(seen.tensor, seen.sample) && std::ranges::count(seen.written, 0) == 0) return;
    first_ = {order, seen.tensor, {seen.bytes.begin(), seen.bytes.end()}, {seen.written.begin(), seen.written.end()}};
  }

  void report(Runner& runner, const Batch& inputs, Verdict& verdict) const {
    verdict.tensors_compared = std::ranges::count(is_seen_, true);
    if (!first_) return;
    const int64_t sample = first_->order.first;
    verdict.difference = describe_difference(standard_.graph(), first_->tensor, sample, first_->bytes,
                                             standard_.contents(first_->tensor, sample), first_->written);
    verdict.origin = runner.find_writer(inputs, first_->tensor, sample, verdict.difference->first_byte);
  }

 private:
  struct Wrong {
    std::pair<int64_t, size_t> order;
    ir::TensorId tensor = 0;
    Bytes bytes;
    Bytes written;
  };

  const Standard& standard_;
  std::vector<size_t> steps_;  // By tensor.
  std::vector<bool> is_seen_;
  std::optional<Wrong> first_;
};

// The operators' outputs by name, but for names that several have.
std::map<std::string_view, std::optional<ir::TensorId>> index_by_name(const ir::Graph& graph) {
  std::map<std::string_view, std::optional<ir::TensorId>> ids;
  for (const ir::Operator& op : graph.operators) {
    if (const auto [place, is_new] = ids.emplace(graph[op.output].name, op.output); !is_new) place->second.reset();
  }
  return ids;
}

// A tensor that keeps its name and type through the passes keeps its contents.
std::optional<Difference> find_optimizer_fault(const Standard& before, const Standard& after) {
  const ir::Graph& graph = after.graph();
  std::vector<std::optional<ir::TensorId>> originals(graph.tensors.size());
  auto old_ids = index_by_name(before.graph());
  for (const auto& [name, id] : index_by_name(graph)) {
    if (id && old_ids[name] && before.graph()[*old_ids[name]].type == graph[*id].type) originals[*id] = old_ids[name];
  }
  for (size_t i = 0; i < graph.outputs.size(); ++i) originals[graph.outputs[i]] = before.graph().outputs[i];

  for (int64_t sample = 0; sample < after.outputs().samples; ++sample) {
    for (const ir::Operator& op : graph.operators) {
      const std::optional<ir::TensorId> original = originals[op.output];
      if (!original || before.fingerprint_of(*original, sample) == after.fingerprint_of(op.output, sample)) continue;
      return describe_difference(graph, op.output, sample, after.contents(op.output, sample),
                                 before.contents(*original, sample));
    }
  }
  return std::nullopt;
}

// Runs `action`, which fills in the verdict as far as it gets, and then draws the conclusion.
Verdict reach_verdict(std::string target, const std::function<void(Verdict&)>& action) {
  Verdict verdict = {.target = std::move(target), .outcome = Outcome::Agrees, .agreement = "exact"};
  const auto record_failure = [&](const std::vector<Diagnostic>& errors) {
    verdict.outcome = Outcome::Failed;
    verdict.agreement = "failed";
    verdict.errors = errors;
  };
  try {
    action(verdict);
  } catch (const TargetMissing& missing) {
    verdict.outcome = Outcome::NotRun;
    verdict.agreement = format("skipped: {}", missing.diagnostics().front().message);
  } catch (const Error& error) {
    record_failure(error.diagnostics());
  } catch (const std::logic_error& bug) {
    record_failure({{Severity::Error, {}, format("this is a bug in the toolchain, please report it: {}", bug.what())}});
  }
  if (verdict.difference) verdict.blame(*verdict.difference);
  return verdict;
}

}  // namespace

void Verdict::blame(Difference first) {
  outcome = Outcome::Differs;
  agreement = format("DIFFERS from the reference, first in '{}'", first.culprit());
  difference = std::move(first);
}

Checker::Checker(const Case& test, RunOptions options, bool takes_times)
    : test_(test),
      options_(std::move(options)),
      takes_times_(takes_times),
      imported_(test.graph, test.inputs, options_) {}

Verdict Checker::judge(const Target& target, const isa::Cpu& cpu) {
  return reach_verdict(std::string(target.name), [&](Verdict& verdict) {
    if (target.is_reference()) {
      verdict.device = make_reference_runner({}, options_)->device();
      verdict.agreement = "sets the standard";
      verdict.seconds_per_sample = imported_.seconds_per_sample();
      return;
    }
    optimize_once();
    if (optimizer_fault_) {
      verdict.difference = optimizer_fault_;
      verdict.origin = {Severity::Note, "the optimiser",
                        "its graph gives this on the reference too, so a pass is at fault"};
      return;
    }
    RunOptions options = options_;
    options.cpu = cpu;
    const std::unique_ptr<Runner> runner = target.make_runner(optimized_graph_, options);
    verdict.device = runner->device();
    if (const std::optional<std::string> obstacle = runner->obstacle()) {
      verdict.outcome = Outcome::NotRun;
      verdict.agreement = format("compiled, not run: {}", *obstacle);
      return;
    }
    look_inside(*runner, verdict);
    run_plainly(*runner, verdict);
  });
}

Verdict Checker::judge_outputs(std::string name, Runner& runner) const {
  return reach_verdict(std::move(name), [&](Verdict& verdict) {
    verdict.device = runner.device();
    verdict.tensors_compared = std::ssize(test_.graph.outputs);
    run_plainly(runner, verdict);
    if (!verdict.difference) return;
    const auto is_it = [&](ir::TensorId id) { return test_.graph[id].name == verdict.difference->tensor; };
    const ir::TensorId output = *std::ranges::find_if(test_.graph.outputs, is_it);
    verdict.origin =
        runner.find_writer(test_.inputs, output, verdict.difference->sample, verdict.difference->first_byte);
  });
}

void Checker::optimize_once() {
  if (optimized_) return;
  optimized_graph_ = optimize(test_.graph, options_.passes);
  optimizer_fault_ = find_optimizer_fault(imported_, optimized_.emplace(optimized_graph_, test_.inputs, options_));
}

// A run that ends in an error has often gone wrong before that, so what was seen until then is reported too.
void Checker::look_inside(Runner& runner, Verdict& verdict) const {
  FirstFault fault(optimized_.value());
  Batch outputs = make_outputs(test_.graph.ports(test_.graph.outputs), test_.inputs);
  try {
    runner.watch(test_.inputs, outputs, [&](const Sighting& seen) { fault.look(seen); });
  } catch (const Error&) {
    fault.report(runner, test_.inputs, verdict);
    throw;
  }
  fault.report(runner, test_.inputs, verdict);
  compare_outputs(outputs, verdict);
}

void Checker::compare_outputs(const Batch& outputs, Verdict& verdict) const {
  const ir::Graph& graph = test_.graph;
  for (int64_t sample = 0; sample < outputs.samples; ++sample) {
    for (size_t port = 0; port < graph.outputs.size() && !verdict.difference; ++port) {
      const ir::TensorId id = graph.outputs[port];
      const ByteSpan got = outputs.sample(port, sample);
      if (fingerprint(graph[id].type.element, got) == imported_.fingerprint_of(id, sample)) continue;
      verdict.difference = describe_difference(graph, id, sample, got, imported_.outputs().sample(port, sample));
    }
  }
}

// With nobody watching, a target may use threads and streams. The first run pays for cold caches, so a short one is
// repeated for the sake of its time.
void Checker::run_plainly(Runner& runner, Verdict& verdict) const {
  constexpr double kEnoughSeconds = 0.02;
  constexpr size_t kEnoughRuns = 9;
  const Batch& inputs = test_.inputs;
  Batch outputs = make_outputs(test_.graph.ports(test_.graph.outputs), inputs);
  std::vector<double> times = {timed_run(runner, inputs, outputs)};
  compare_outputs(outputs, verdict);
  if (const std::optional<emu::Statistics> statistics = runner.statistics()) verdict.cycles = statistics->cycles;
  if (!takes_times_) return;
  while (times.size() < kEnoughRuns && times[0] * inputs.samples * times.size() < kEnoughSeconds) {
    times.push_back(timed_run(runner, inputs, outputs));
  }
  verdict.seconds_per_sample = median(times);
}

bool hold_to(const Expectation& expected, const Standard& standard, std::span<Verdict> verdicts) {
  const std::vector<Port> ports = standard.graph().ports(standard.graph().outputs);
  const std::optional<Mismatch> mismatch = compare(ports, standard.outputs(), expected.outputs, expected.tolerance);
  const bool is_exact = !compare(ports, standard.outputs(), expected.outputs);
  bool is_first = true;
  for (Verdict& verdict : verdicts) {
    if (verdict.outcome != Outcome::Agrees) continue;
    if (!mismatch) {
      verdict.agreement = is_exact ? "exact" : format("within {} of --expect", expected.tolerance);
      continue;
    }
    verdict.outcome = Outcome::Differs;
    verdict.agreement = std::exchange(is_first, false) ? format("DIFFERS from --expect: {}", to_string(*mismatch))
                                                       : "equals the reference, so DIFFERS from --expect";
  }
  return !mismatch;
}

std::vector<std::string> find_dull_outputs(const Standard& standard) {
  constexpr double kDullShare = 0.95;
  constexpr int64_t kFewestElements = 4;
  const Batch& outputs = standard.outputs();
  std::vector<std::string> remarks;
  for (size_t port = 0; port < outputs.arrays.size(); ++port) {
    const ir::TensorId id = standard.graph().outputs[port];
    const auto& [type, bytes] = outputs.arrays[port];
    const int64_t count = std::ssize(bytes) / byte_size(type.element);

    int64_t leader = 0;  // Boyer and Moore's vote finds the value that most elements have, if there is one.
    const auto is_leader = [&](int64_t i) {
      return Number(type.element, bytes, i).is_within(0, Number(type.element, bytes, leader));
    };
    for (int64_t i = 0, lead = 0; i < count; ++i) {
      if (lead == 0) leader = i;
      lead += is_leader(i) ? 1 : -1;
    }
    int64_t alike = 0;
    for (int64_t i = 0; i < count; ++i) alike += is_leader(i) ? 1 : 0;

    bool ignores_input = outputs.samples > 1;
    for (int64_t sample = 1; sample < outputs.samples; ++sample) {
      ignores_input &= standard.fingerprint_of(id, sample) == standard.fingerprint_of(id, 0);
    }
    const std::string name = one_line(standard.graph()[id].name);
    if (count >= kFewestElements && static_cast<double>(alike) >= kDullShare * static_cast<double>(count)) {
      remarks.push_back(format("{}% of the output '{}' is {}, so agreement on it shows little", 100 * alike / count,
                               name, Number(type.element, bytes, leader).spell()));
    } else if (ignores_input) {
      remarks.push_back(format("the output '{}' is the same for every sample, so agreement on it shows little", name));
    }
  }
  return remarks;
}

}  // namespace npu::runtime
