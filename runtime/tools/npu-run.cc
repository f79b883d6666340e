// Runs a model on one target, from .npy files to .npy files.
#include <limits>

#include <llvm/Support/JSON.h>

#include "codegen/npu/compile.h"
#include "codegen/tools/model_options.h"
#include "emu/report.h"
#include "isa/lib/cpu_option.h"
#include "runtime/host/data_set.h"
#include "runtime/host/kernels_alone.h"
#include "runtime/host/survey.h"
#include "runtime/host/targets.h"
#include "runtime/tools/options.h"
#include "support/base/file.h"
#include "support/base/tool.h"

namespace npu::runtime {
namespace {

namespace cl = llvm::cl;

constexpr int kMaxRepeats = 10'000'000;

cl::opt<std::string> target_name("target", cl::value_desc("TARGET"), cl::desc("reference, npu, highway or cuda"),
                                 cl::cat(tool_options()));
cl::list<std::string> output_paths("output", cl::value_desc("[NAME=]Y.npy"),
                                   cl::desc("One for each output, by name or in order"), cl::cat(tool_options()));
cl::opt<int> repeats("repeat", cl::value_desc("N"), cl::init(1),
                     cl::desc("Run all the samples N times, and report the median time"), cl::cat(tool_options()));
cl::opt<std::string> report_path("report", cl::value_desc("R.json"),
                                 cl::desc("Write the time and, on the NPU, cycles, traffic and sizes"),
                                 cl::cat(tool_options()));
cl::opt<int> reset_period("reset-every", cl::value_desc("N"), cl::init(std::numeric_limits<int>::max()),
                          cl::desc("Start from the initial state again after each N samples"), cl::cat(tool_options()));
cl::opt<std::string> labels_path("labels", cl::value_desc("L.npy"),
                                 cl::desc("Print the first output's accuracy against these classes"),
                                 cl::cat(tool_options()));
cl::opt<bool> list_targets("list-targets", cl::desc("Say what each target would run on, or why it cannot run"),
                           cl::cat(tool_options()));

void check_destinations(std::vector<std::string> destinations, std::vector<std::string> sources, const Model& model) {
  sources.insert(sources.end(), model.files.begin(), model.files.end());
  if (!labels_path.empty()) sources.push_back(labels_path);
  if (!report_path.empty()) destinations.push_back(report_path);
  refuse_clashing_outputs(destinations, isa::with_cpu_file(sources));
}

void write_report(const DataSetResult& result, const Runner& runner) {
  write_file(report_path,
             emu::to_report_json(result.seconds_per_sample, runner.statistics(), [&](llvm::json::OStream& out) {
               if (result.accuracy) out.attribute("accuracy", result.accuracy->fraction());
               llvm::json::Array list;
               for (const KernelProfile& kernel : result.kernels) {
                 list.push_back(llvm::json::Object{{"name", llvm::json::fixUTF8(kernel.name)},
                                                   {"seconds", kernel.seconds},
                                                   {"registers", kernel.registers},
                                                   {"shared_bytes", kernel.shared_bytes},
                                                   {"occupancy", kernel.occupancy},
                                                   {"bytes_per_second", kernel.bytes_per_second}});
               }
               if (!list.empty()) out.attribute("kernels", std::move(list));
             }));
}

void run_model(Diagnostics& diagnostics) {
  if (model_path.getNumOccurrences() == 0) throw UsageError("no MODEL was given");
  if (target_name.getNumOccurrences() == 0) throw UsageError("no --target was given");
  const Target& target = find_target(target_name);
  const RunOptions options = run_options();
  const int repeat_count = value_within(repeats, {1, kMaxRepeats});
  const int period = value_within(reset_period, {1, std::numeric_limits<int>::max()});

  Model model = read_chosen_model(model_path);
  const ir::Graph& graph = model.graph;
  if (target.is_npu())
    llvm::append_range(model.files, backend::survey_kernels(graph, options.cpu, options.npu, diagnostics));
  const std::vector<std::string> sources = match_paths(graph.ports(graph.inputs), input_paths, "--input");
  DataSet data = {{graph.ports(graph.inputs), sources, "--input"}, graph.ports(graph.outputs)};
  if (!labels_path.empty()) data.labels.emplace(labels_path, data.outputs.at(0), data.inputs.outline().samples);
  if (!data.labels || !output_paths.empty()) data.destinations = match_paths(data.outputs, output_paths, "--output");
  check_destinations(data.destinations, sources, model);

  const std::unique_ptr<Runner> runner = target.prepare(graph, options);
  if (const auto obstacle = runner->obstacle())
    fail("the model compiles for {}, but cannot run here: {}", target.name, *obstacle);
  Pacing pacing = {.piece_samples = graph.states.empty() ? choose_piece_samples(graph, target) : period,
                   .repeats = repeat_count,
                   .profiles = !report_path.empty()};
  if (target.is_npu()) pacing.inspect = [&](const Batch& piece) { run_kernels_alone(graph, piece, options); };

  const DataSetResult result = run_data_set(*runner, data, pacing);
  if (!report_path.empty()) write_report(result, *runner);
  if (result.accuracy) print(format("accuracy: {}\n", to_string(*result.accuracy)));
}

ExitStatus run(Diagnostics& diagnostics) {
  list_targets ? print(survey_targets(run_options())) : run_model(diagnostics);
  return ExitStatus::Success;
}

}  // namespace
}  // namespace npu::runtime

int main(int argc, char** argv) {
  npu::runtime::model_path.setNumOccurrencesFlag(llvm::cl::Optional);
  return npu::run_tool(argc, argv, "Runs a model on one target", npu::runtime::run);
}
