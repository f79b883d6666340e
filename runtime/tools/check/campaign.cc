// `npu-check --fuzz N`: holds targets to the reference on random graphs.
#include "runtime/fuzz/campaign.h"

#include "isa/lib/cpu_option.h"
#include "runtime/tools/check/modes.h"
#include "support/base/tool.h"

namespace npu::runtime {

namespace cl = llvm::cl;

cl::opt<int> graph_count("fuzz", cl::value_desc("N"), cl::desc("Check N random graphs, in place of a model"),
                         cl::cat(tool_options()));

namespace {

constexpr int kMaxGraphs = 100'000'000;

cl::opt<std::string> shard("shard", cl::value_desc("I/N"), cl::init("1/1"),
                           cl::desc("With --fuzz, take only every Nth graph"), cl::cat(tool_options()));

fuzz::Campaign chosen_campaign(const RunOptions& options) {
  fuzz::Campaign campaign = {.seed = seed,
                             .count = value_within(graph_count, {1, kMaxGraphs}),
                             .targets = chosen_targets(),
                             .options = options};
  campaign.options.emulator_threads = 1;  // Each core has graphs of its own.
  const auto [index, count] = llvm::StringRef(shard).split('/');
  if (index.getAsInteger(10, campaign.shard) || count.getAsInteger(10, campaign.shards) ||
      !Interval{1, kMaxGraphs}.contains(campaign.shards) || !Interval{0, campaign.shards}.contains(campaign.shard)) {
    throw UsageError(format("--shard takes I/N, with I from 1 to N, not '{}'", shard.getValue()));
  }
  campaign.shard %= campaign.shards;
  campaign.cpus = isa::chosen_configuration() ? std::vector{options.cpu} : isa::all_cpus();
  std::erase_if(campaign.cpus, [&](const isa::Cpu& cpu) { return cpu.isa != options.cpu.isa; });
  return campaign;
}

}  // namespace

bool has_campaign_options() { return given(graph_count, shard); }

std::vector<Report> check_random_graphs() {
  check_destinations({});
  const fuzz::Findings findings = run_campaign(chosen_campaign(run_options()));
  print(format("{}\n{}", findings.coverage, format_for_people(findings.summary)));
  std::vector<Report> reports = {findings.summary};
  for (const fuzz::Finding& finding : findings.first) {
    reports.push_back({finding.test.name, {finding.verdict}});
    print(format("\n{}:\n{}", finding.test.name, format_for_people(reports.back())));
  }
  if (given(reduce_folder) && !findings.first.empty()) {
    const fuzz::Finding& first = findings.first.front();
    reduce_to_files(first.test, first.verdict, first.options, {});
  }
  return reports;
}

}  // namespace npu::runtime
