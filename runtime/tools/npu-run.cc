// Runs a model on one target, from .npy files to .npy files.
#include <limits>

#include "codegen/tools/model_options.h"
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
cl::list<std::string> output_paths("output", cl::value_desc("[NAME=]Y.npy"),
                                   cl::desc("One for each output, by name or in order"), cl::cat(tool_options()));
cl::opt<int> repeats("repeat", cl::value_desc("N"), cl::init(1),
                     cl::desc("Run all the samples N times, and report the median time"), cl::cat(tool_options()));
cl::opt<std::string> report_path("report", cl::value_desc("R.json"),
                                 cl::desc("Write the time and, on the NPU, cycles, traffic and sizes"),
                                 cl::cat(tool_options()));
cl::opt<int> reset_period("reset-every", cl::value_desc("N"), cl::init(std::numeric_limits<int>::max()),
                          cl::desc("Start from the initial state again after each N samples"), cl::cat(tool_options()));

void check_destinations(std::vector<std::string> destinations, std::vector<std::string> sources, const Model& model) {
  sources.insert(sources.end(), model.files.begin(), model.files.end());
  if (!report_path.empty()) destinations.push_back(report_path);
  refuse_clashing_outputs(destinations, isa::with_cpu_file(sources));
}

ExitStatus run_model(Diagnostics& /*diagnostics*/) {
  const Target& target = find_target(target_name);
  const RunOptions options = run_options();
  std::vector<double> times(value_within(repeats, {1, kMaxRepeats}));
  const int period = value_within(reset_period, {1, std::numeric_limits<int>::max()});

  const Model model = read_chosen_model(model_path);
  const ir::Graph& graph = model.graph;
  const std::vector<std::string> sources = match_paths(graph.ports(graph.inputs), input_paths, "--input");
  Batch all_inputs = read_batch(graph.ports(graph.inputs), sources, "--input");
  const std::vector<std::string> destinations = match_paths(graph.ports(graph.outputs), output_paths, "--output");
  check_destinations(destinations, sources, model);
  const auto samples = static_cast<double>(all_inputs.samples);
  std::vector<Batch> outputs = split_batch(make_outputs(graph.ports(graph.outputs), all_inputs), period);
  const std::vector<Batch> inputs = split_batch(std::move(all_inputs), period);

  const std::unique_ptr<Runner> runner = target.prepare(graph, options);
  if (const auto obstacle = runner->obstacle())
    fail("the model compiles for {}, but cannot run here: {}", target.name, *obstacle);
  for (double& seconds : times) {
    for (size_t i = 0; i < inputs.size(); ++i) {
      seconds += timed_run(*runner, inputs[i], outputs[i]) * static_cast<double>(inputs[i].samples) / samples;
    }
  }

  write_batch(join_batches(std::move(outputs)), destinations);
  if (!report_path.empty()) write_file(report_path, emu::to_report_json(median(times), runner->statistics()));
  return ExitStatus::Success;
}

}  // namespace
}  // namespace npu::runtime

int main(int argc, char** argv) {
  return npu::run_tool(argc, argv, "Runs a model on one target", npu::runtime::run_model);
}
