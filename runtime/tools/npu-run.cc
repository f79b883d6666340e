// Runs a model on one target, from .npy files to .npy files.
#include "codegen/import/import.h"
#include "emu/report.h"
#include "isa/lib/cpu_option.h"
#include "runtime/host/targets.h"
#include "runtime/host/timing.h"
#include "runtime/tools/options.h"
#include "support/base/file.h"
#include "support/base/tool.h"

namespace npu::runtime {
namespace {

namespace cl = llvm::cl;

constexpr int kMaxRepeats = 10'000'000;

cl::opt<std::string> target_name("target", cl::Required, cl::value_desc("TARGET"),
                                 cl::desc("reference, npu, highway or cuda"), cl::cat(tool_options()));
cl::list<std::string> output_paths("output", cl::value_desc("Y.npy"), cl::desc("One for each output, in order"),
                                   cl::cat(tool_options()));
cl::opt<int> repeats("repeat", cl::value_desc("N"), cl::init(1),
                     cl::desc("Run all the samples N times, and report the median time"), cl::cat(tool_options()));
cl::opt<std::string> report_path("report", cl::value_desc("R.json"),
                                 cl::desc("Write the time and, on the NPU, cycles, traffic and sizes"),
                                 cl::cat(tool_options()));

void check_destinations() {
  std::vector<std::string> sources(input_paths.begin(), input_paths.end());
  sources.push_back(model_path);
  std::vector<std::string> destinations(output_paths.begin(), output_paths.end());
  if (!report_path.empty()) destinations.push_back(report_path);
  refuse_clashing_outputs(destinations, isa::with_cpu_file(sources));
}

ExitStatus run_model(Diagnostics& /*diagnostics*/) {
  const Target& target = find_target(target_name);
  const RunOptions options = run_options();
  std::vector<double> times(value_within(repeats, {1, kMaxRepeats}));
  check_destinations();

  const ir::Graph graph = import_model(model_path);
  const Batch inputs = read_batch(graph.ports(graph.inputs), input_paths, "--input");
  check_path_count(graph.ports(graph.outputs), output_paths, "--output");
  Batch outputs = make_outputs(graph.ports(graph.outputs), inputs);

  const std::unique_ptr<Runner> runner = target.prepare(graph, options);
  if (const auto obstacle = runner->obstacle())
    fail("the model compiles for {}, but cannot run here: {}", target.name, *obstacle);
  for (double& seconds : times) seconds = timed_run(*runner, inputs, outputs);

  write_batch(outputs, output_paths);
  if (!report_path.empty()) write_file(report_path, emu::to_report_json(median(times), runner->statistics()));
  return ExitStatus::Success;
}

}  // namespace
}  // namespace npu::runtime

int main(int argc, char** argv) {
  return npu::run_tool(argc, argv, "Runs a model on one target", npu::runtime::run_model);
}
