// Holds targets, programs and dumps to the reference, on a user's model or on random graphs.
#include <algorithm>

#include <llvm/Support/FileSystem.h>
#include <llvm/Support/Parallel.h>
#include <llvm/Support/Process.h>

#include "codegen/import/import.h"
#include "codegen/tools/model_options.h"
#include "isa/lib/cpu_option.h"
#include "runtime/check/dumps.h"
#include "runtime/check/inputs.h"
#include "runtime/check/program.h"
#include "runtime/check/reduce.h"
#include "runtime/fuzz/campaign.h"
#include "runtime/host/compare.h"
#include "runtime/tools/options.h"
#include "support/base/file.h"
#include "support/base/tool.h"

namespace npu::runtime {
namespace {

namespace cl = llvm::cl;

constexpr int kMaxSamples = 1'000'000;
constexpr int kMaxGraphs = 100'000'000;
constexpr int kMaxJobs = 1024;

const cl::cat ours(tool_options());
cl::list<std::string> target_names("targets", cl::CommaSeparated, cl::value_desc("A,B,..."), ours,
                                   cl::desc("Of reference, npu, highway and cuda (default: all that can run here)"));
cl::list<std::string> expected_paths("expect", cl::value_desc("[NAME=]Y.npy"),
                                     cl::desc("One for each output, by name or in order"), ours);
cl::opt<double> tolerance("atol", cl::value_desc("T"), cl::desc("How far an element may be from --expect (default 0)"),
                          ours);
cl::opt<int> samples("samples", cl::value_desc("N"), cl::init(kKindsOfSample), ours,
                     cl::desc("Without --input, how many samples to make up (default 5)"));
cl::opt<unsigned> seed("seed", cl::value_desc("N"), cl::init(1), cl::desc("For those, or for --fuzz (default 1)"),
                       ours);
cl::opt<std::string> program_path("program", cl::value_desc("FILE"), ours,
                                  cl::desc("Check this NPU program (.s, .o or executable), which MODEL specifies"));
cl::list<std::string> dump_specs("dump", cl::value_desc("TENSOR=FILE"), ours,
                                 cl::desc("Check a tensor from a board or a simulation: .npy, .hex or bare bytes"));
cl::opt<std::string> reduce_folder("reduce", cl::ValueOptional, cl::value_desc("FOLDER"), ours,
                                   cl::desc("Shrink a failure to a small .nir and its inputs, there or in 'reduced'"));
cl::opt<int> graphs("fuzz", cl::value_desc("N"), cl::desc("Check N random graphs, in place of a model"), ours);
cl::opt<std::string> shard("shard", cl::value_desc("I/N"), cl::init("1/1"),
                           cl::desc("With --fuzz, take only every Nth graph"), ours);
cl::opt<int> jobs("jobs", cl::value_desc("N"),
                  cl::desc("Threads for the reference and for --fuzz (default: all cores)"), ours);
cl::opt<std::string> json_path("json", cl::value_desc("FILE"), cl::desc("Also write the verdicts as JSON"), ours);
cl::opt<std::string> junit_path("junit", cl::value_desc("FILE"), cl::desc("Also write them as JUnit XML"), ours);

bool given(const auto&... options) { return ((options.getNumOccurrences() > 0) || ...); }

void check_usage() {
  if (given(graphs) == given(model_path)) throw UsageError("give either a model or --fuzz");
  if (given(graphs) && given(input_paths, expected_paths, samples, program_path, dump_specs)) {
    throw UsageError("--input, --expect, --samples, --program and --dump are for a model, not for --fuzz");
  }
  if (given(shard) && !given(graphs)) throw UsageError("--shard needs --fuzz");
  if (!(tolerance >= 0)) throw UsageError("--atol must not be negative");
  if (given(tolerance) && !given(expected_paths)) throw UsageError("--atol needs --expect");
  if (given(samples, seed) && given(input_paths)) {
    throw UsageError("--samples and --seed are for random inputs, so they do not go with --input");
  }
}

std::vector<Target> chosen_targets() {
  if (!given(target_names, program_path, dump_specs)) return {all_targets().begin(), all_targets().end()};
  std::vector<Target> targets;
  for (const std::string& name : target_names) targets.push_back(find_target(name));
  if (targets.empty()) targets.push_back(all_targets().front());
  return targets;
}

// A name may hold '=' too, and a path seldom does.
std::vector<Dump> chosen_dumps() {
  std::vector<Dump> dumps;
  for (const llvm::StringRef spec : dump_specs) {
    const auto [tensor, path] = spec.rsplit('=');
    if (tensor.empty() || path.empty()) throw UsageError(format("--dump takes TENSOR=FILE, not '{}'", spec.str()));
    dumps.push_back({tensor.str(), path.str()});
  }
  return dumps;
}

// `paths` and the files that other options name.
std::vector<std::string> files_read(std::vector<std::string> paths) {
  paths.push_back(program_path);
  for (const Dump& dump : chosen_dumps()) paths.push_back(dump.path);
  return isa::with_cpu_file(paths);
}

void check_destinations(const std::vector<std::string>& sources) {
  std::vector<std::string> destinations = {json_path, junit_path};
  std::erase(destinations, "");
  refuse_clashing_outputs(destinations, files_read(sources));
}

// Adds the files to `sources`.
Batch read_arrays(std::span<const Port> ports, const cl::list<std::string>& option, std::vector<std::string>& sources) {
  const std::string name = "--" + option.ArgStr.str();
  const std::vector<std::string> paths = match_paths(ports, std::vector(option.begin(), option.end()), name);
  sources.insert(sources.end(), paths.begin(), paths.end());
  return read_batch(ports, paths, name);
}

void reduce_to_files(const Case& test, const Verdict& verdict, const Target& target, RunOptions options,
                     const std::vector<std::string>& sources = {}) {
  options.passes.after_each = nullptr;
  const Case small = reduce(test, verdict, target, options);
  const std::string folder = reduce_folder.empty() ? "reduced" : reduce_folder.getValue();
  const std::vector<std::string> paths = save_case(small, folder, files_read(sources));
  std::string command = format("npu-check {} --targets {}", paths[0], target.name);
  if (isa::chosen_configuration() || options.cpu.configuration != isa::chosen_cpu().configuration) {
    append(command, " -mcpu={}",
           isa::with_cpu_file({}).empty() ? options.cpu.configuration.name : isa::with_cpu_file({})[0]);
  }
  if (!options.passes.fuses) command += " --no-fuse";
  for (const std::string& path : std::span(paths).subspan(1)) append(command, " --input {}", path);
  const size_t count = small.graph.operators.size();
  print(format("\nReduced from {} operators to {}, which still fail{}:\n  {}\n", test.graph.operators.size(), count,
               count == 1 ? "s" : "", command));
}

// Whether the other rounding of fully connected layers gives the expected outputs, and so explains a mismatch.
std::optional<std::string> blame_rounding(const Case& test, const Expectation& expected, const RunOptions& options) {
  ImportOptions other = chosen_import_options();
  const bool was_micro = other.rounding == Rounding::TfliteMicro;
  other.rounding = was_micro ? Rounding::LiteRt : Rounding::TfliteMicro;
  const ir::Graph graph = import_model(model_path, other);
  if (compare(graph.ports(graph.outputs), Standard(graph, test.inputs, options).outputs(), expected.outputs,
              expected.tolerance))
    return std::nullopt;
  return was_micro ? "the expected outputs are LiteRT's, which rounds fully connected layers once where TFLite Micro "
                     "rounds twice; with --rounding litert they match"
                   : "the expected outputs are TFLite Micro's; without --rounding litert they match";
}

void check_expectation(const Case& test, const Standard& standard, const RunOptions& options,
                       const Expectation& expected, Report& report) {
  if (hold_to(expected, standard, report.verdicts)) return;
  if (const auto reason = blame_rounding(test, expected, options)) report.notes.push_back(*reason);
}

std::optional<Expectation> read_expectation(const Case& test, std::vector<std::string>& sources) {
  if (expected_paths.empty()) return std::nullopt;
  Expectation expected = {read_arrays(test.graph.ports(test.graph.outputs), expected_paths, sources), tolerance};
  if (expected.outputs.samples != test.inputs.samples) {
    fail_at(sources.back(), "holds answers for {} samples, but there are {}", expected.outputs.samples,
            test.inputs.samples);
  }
  return expected;
}

std::vector<Report> check_model(const RunOptions& options, Diagnostics& diagnostics) {
  const std::vector<Target> targets = chosen_targets();
  auto [graph, sources] = read_chosen_model(model_path);
  Case test = {model_path, std::move(graph)};
  test.inputs = given(input_paths, expected_paths, dump_specs)
                    ? read_arrays(test.graph.ports(test.graph.inputs), input_paths, sources)
                    : make_inputs(test.graph, value_within(samples, {1, kMaxSamples}), seed);
  const std::optional<Expectation> expected = read_expectation(test, sources);
  check_destinations(sources);

  Checker checker(test, options, /*takes_times=*/true);
  Report report = {.subject = model_path, .notes = find_dull_outputs(checker.standard())};
  for (const Target& target : targets) report.verdicts.push_back(checker.judge(target));
  const std::vector<Verdict> of_targets = report.verdicts;
  if (given(program_path)) {
    const auto runner =
        make_program_runner(read_program(program_path, options.cpu, diagnostics), program_path, test.graph, options);
    report.verdicts.push_back(checker.judge_outputs("program", *runner));
  }
  if (given(dump_specs)) report.verdicts.push_back(judge_dumps(checker.standard(), chosen_dumps()));
  if (expected) check_expectation(test, checker.standard(), options, *expected, report);
  print(format_for_people(report));

  const auto bad = std::ranges::find_if(of_targets, &Verdict::is_bad);
  if (given(reduce_folder) && bad != of_targets.end()) {
    reduce_to_files(test, *bad, find_target(bad->target), options, sources);
  } else if (given(reduce_folder)) {
    print("note: no target differs from the reference, so there is nothing to reduce\n");
  }
  return {report};
}

fuzz::Campaign chosen_campaign(const RunOptions& options) {
  fuzz::Campaign campaign = {
      .seed = seed, .count = value_within(graphs, {1, kMaxGraphs}), .targets = chosen_targets(), .options = options};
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

std::vector<Report> check_random_graphs(const RunOptions& options) {
  check_destinations({});
  const fuzz::Findings findings = run_campaign(chosen_campaign(options), [](int64_t done, int64_t total) {
    if (llvm::sys::Process::StandardErrIsDisplayed())
      llvm::errs() << format("\r{} of {} graphs{}", done, total, done == total ? "\n" : "");
  });
  print(format("{}\n{}", findings.coverage, format_for_people(findings.summary)));
  std::vector<Report> reports = {findings.summary};
  for (const fuzz::Finding& finding : findings.first) {
    print(format("\n{}:\n{}", finding.test.name,
                 format_for_people(reports.emplace_back(Report{finding.test.name, {finding.verdict}}))));
  }
  if (given(reduce_folder) && !findings.first.empty()) {
    const auto& [test, verdict, target, its_options] = findings.first.front();
    reduce_to_files(test, verdict, target, its_options);
  }
  return reports;
}

ExitStatus check(Diagnostics& diagnostics) {
  check_usage();
  if (given(jobs)) llvm::parallel::strategy = llvm::hardware_concurrency(value_within(jobs, {1, kMaxJobs}));

  std::vector<Report> reports =
      given(graphs) ? check_random_graphs(run_options()) : check_model(run_options(), diagnostics);
  for (Verdict& verdict : reports.front().verdicts) {
    if (verdict.outcome != Outcome::NotRun || !given(target_names)) continue;
    verdict.outcome = Outcome::Failed;
    verdict.errors.push_back(
        {Severity::Error, {}, format("the target '{}' was asked for, but cannot run here", verdict.target)});
  }
  for (const Report& report : reports) {
    for (const Verdict& verdict : report.verdicts)
      std::ranges::for_each(verdict.errors, [&](const Diagnostic& error) { diagnostics.add(error); });
  }
  if (given(json_path)) write_file(json_path, format_json(reports));
  if (given(junit_path)) write_file(junit_path, format_junit(reports));
  return std::ranges::any_of(reports, &Report::has_bad_verdict) ? ExitStatus::Failure : ExitStatus::Success;
}

}  // namespace
}  // namespace npu::runtime

int main(int argc, char** argv) {
  npu::runtime::model_path.setNumOccurrencesFlag(llvm::cl::Optional);
  return npu::run_tool(argc, argv, "Runs a model on every target, and finds the first operator that differs",
                       npu::runtime::check);
}
