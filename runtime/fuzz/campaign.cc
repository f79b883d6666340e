// Graphs go in batches. The NPU's compiler is quick and takes each graph alone, with the memory plan that it would
// really get. A C++ or CUDA compiler is slow to start, so it takes a whole batch as one graph, and the members one by
// one only if that goes wrong.
#include "runtime/fuzz/campaign.h"

#include <algorithm>
#include <mutex>

#include <llvm/Support/Parallel.h>

#include "codegen/passes/optimize.h"
#include "runtime/fuzz/coverage.h"
#include "runtime/fuzz/graph_maker.h"
#include "runtime/fuzz/random_graph.h"
#include "support/base/progress.h"

namespace npu::fuzz {
namespace {

using runtime::Checker;
using runtime::Outcome;
using runtime::Verdict;

constexpr int64_t kBatchGraphs = 100;
constexpr size_t kKeptFindings = 10;

// A target in one configuration, and how it has done.
struct Tally {
  runtime::Target target;
  runtime::RunOptions options;
  Verdict total;
  int64_t bad = 0;
};

std::vector<Configuration> configurations_of(std::span<const isa::Cpu> cpus) {
  std::vector<Configuration> configurations(cpus.size());
  std::ranges::transform(cpus, configurations.begin(), &isa::Cpu::configuration);
  return configurations;
}

class Runs {
 public:
  explicit Runs(const Campaign& campaign) : campaign_(campaign), coverage_(configurations_of(campaign.cpus)) {
    for (const runtime::Target& target : campaign.targets) {
      for (const isa::Cpu& cpu : std::span(campaign.cpus).first(target.is_npu() ? campaign.cpus.size() : 1)) {
        Tally& tally = tallies_.emplace_back(
            Tally{target, campaign.options, {std::string(target.name), Outcome::Agrees, "exact"}});
        tally.options.cpu = cpu;
        if (target.is_npu()) tally.total.device = cpu.configuration.name;
      }
    }
  }

  void check(std::span<const Case> cases) {
    for (const Case& test : cases) {
      Checker checker(test, campaign_.options);
      for (Tally& tally : tallies_) {
        if (tally.target.is_npu()) record(tally, test, checker.judge(tally.target, tally.options.cpu));
      }
    }
    if (std::ranges::all_of(campaign_.targets, &runtime::Target::is_npu)) return;
    const Case all = merge(cases);
    Checker checker(all, campaign_.options);
    for (Tally& tally : tallies_) {
      if (!tally.target.is_npu()) settle(tally, cases, all, checker.judge(tally.target));
    }
  }

  void cover(const Case& test) {
    try {
      const ir::Graph optimized = optimize(test.graph);
      const std::lock_guard lock(mutex_);
      coverage_.add(optimized);
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): every target reports it.
    }
  }

  Findings finish(int64_t graphs) && {
    Findings findings = {
        {format("{} random graphs of seed {}", graphs, campaign_.seed)}, std::move(first_), coverage_.report()};
    for (Tally& tally : tallies_) {
      if (tally.bad > 0) tally.total.agreement = format("WRONG on {} of {} graphs", tally.bad, graphs);
      if (tally.total.agreement == "exact") append(tally.total.agreement, " on {} graphs", graphs);
      findings.summary.verdicts.push_back(std::move(tally.total));
    }
    return findings;
  }

 private:
  // Halves a bad batch until the graphs at fault stand alone. Says whether it recorded any.
  bool settle(Tally& tally, std::span<const Case> cases, const Case& all, const Verdict& verdict) {
    bool has_found = false;
    if (verdict.is_bad() && cases.size() > 1) {
      for (const std::span<const Case> half : {cases.first(cases.size() / 2), cases.subspan(cases.size() / 2)}) {
        const Case part = half.size() == 1 ? half[0] : merge(half);
        has_found |= settle(tally, half, part, Checker(part, tally.options).judge(tally.target));
      }
    }
    if (!has_found) record(tally, all, verdict);
    return verdict.is_bad();
  }

  void record(Tally& tally, const Case& test, const Verdict& verdict) {
    const std::lock_guard lock(mutex_);
    Verdict& total = tally.total;
    if (!verdict.device.empty()) total.device = verdict.device;
    total.tensors_compared += verdict.tensors_compared;
    if (!total.is_bad()) std::tie(total.outcome, total.agreement) = std::tie(verdict.outcome, verdict.agreement);
    if (!verdict.is_bad()) return;

    ++tally.bad;
    const auto order = [](const Finding& finding) { return std::pair(finding.test.name.size(), finding.test.name); };
    first_.push_back({test, verdict, tally.options});
    std::ranges::stable_sort(first_, {}, order);
    if (first_.size() > kKeptFindings) first_.pop_back();
  }

  const Campaign& campaign_;
  std::mutex mutex_;
  std::vector<Tally> tallies_;
  std::vector<Finding> first_;
  Coverage coverage_;
};

}  // namespace

Findings run_campaign(const Campaign& campaign) {
  const int64_t graphs = ceil_div(std::max<int64_t>(campaign.count - campaign.shard, 0), campaign.shards);
  const int64_t threads = llvm::parallel::strategy.compute_thread_count();
  const int64_t batches = std::min(round_up(ceil_div(graphs, kBatchGraphs), threads), graphs);
  Runs runs(campaign);
  std::mutex mutex;
  ProgressLine progress("checking", graphs, "graphs");
  std::exception_ptr bug;
  llvm::parallelFor(0, batches, [&](int64_t batch) {
    std::vector<Case> cases;
    std::exception_ptr thrown;  // It cannot cross LLVM's threads.
    try {
      for (int64_t i = graphs * batch / batches; i < graphs * (batch + 1) / batches; ++i) {
        runs.cover(cases.emplace_back(random_graph(campaign.seed, i * campaign.shards + campaign.shard)));
      }
      runs.check(cases);
    } catch (...) {
      thrown = std::current_exception();
    }
    const std::lock_guard lock(mutex);
    if (thrown) bug = thrown;
    progress.advance(std::ssize(cases));
  });
  if (bug) std::rethrow_exception(bug);
  return std::move(runs).finish(graphs);
}

}  // namespace npu::fuzz
