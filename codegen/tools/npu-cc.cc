// Compiles a model for one target, or prints it as text.
#include <cstdlib>

#include <llvm/Support/CommandLine.h>

#include "codegen/cuda/export.h"
#include "codegen/highway/source.h"
#include "codegen/npu/compile.h"
#include "codegen/report/fusion.h"
#include "codegen/report/operators.h"
#include "codegen/text/nir.h"
#include "codegen/tools/model_options.h"
#include "codegen/tools/npu_options.h"
#include "emu/profile/table.h"
#include "isa/lib/cpu_option.h"
#include "support/base/depfile.h"
#include "support/base/file.h"
#include "support/base/text.h"
#include "support/base/tool.h"

namespace npu {
namespace {

namespace cl = llvm::cl;

enum class Target { Npu, Highway, Cuda, Nir };

constexpr double kMaxClockHertz = 1e11;

const cl::cat ours(tool_options());
cl::opt<std::string> model_path(cl::Positional, cl::desc("MODEL"), ours);
cl::opt<std::string> output("o", cl::Prefix, cl::value_desc("OUT"), cl::desc("Write here; - is standard output"), ours);
cl::opt<Target> target("target", cl::init(Target::Npu), cl::desc("What to compile for"), ours,
                       cl::values(clEnumValN(Target::Npu, "npu", "A linked executable (the default)"),
                                  clEnumValN(Target::Highway, "highway", "C++ source on Highway"),
                                  clEnumValN(Target::Cuda, "cuda", "CUDA source"),
                                  clEnumValN(Target::Nir, "nir", "The IR as text (the default for OUT.nir)")));
cl::opt<bool> assembly_only("S", cl::desc("Stop at source: for the NPU, assembly in plain order"), ours);
cl::opt<bool> object_only("c", cl::desc("Stop at a relocatable object (NPU only)"), ours);
cl::opt<bool> as_imported("O0", cl::desc("Write the IR as imported, before any pass (nir only)"), ours);
cl::opt<std::string> header("header", cl::value_desc("OUT.h"), cl::desc("Write a C header too (Highway and CUDA)"),
                            ours);
cl::opt<std::string> name("name", cl::init("npu_model"), cl::value_desc("NAME"),
                          cl::desc("What the names in that header start with"), ours);
cl::opt<int> threads("threads", cl::init(1), cl::value_desc("N"),
                     cl::desc("Split long steps among this many threads (Highway only)"), ours);
cl::opt<int> architecture("sm", cl::init(cuda::kOldestArchitecture), cl::value_desc("N"),
                          cl::desc("The oldest GPU to run on, from 80; 90 is for Hopper alone (CUDA only)"), ours);
cl::opt<int> batch("batch", cl::init(1024), cl::value_desc("N"),
                   cl::desc("Tune for this many samples in a call (CUDA only)"), ours);
cl::opt<std::string> depfile("depfile", cl::value_desc("FILE"), cl::desc("Write the files read as a make rule"), ours);
cl::opt<std::string> fusion_report("fusion-report", cl::value_desc("FILE"), ours,
                                   cl::desc("Write what was fused for the target, and why the rest was not"));
cl::opt<bool> reports("report", cl::desc("Print each layer's cycles, traffic and bound (NPU only)"), ours);
cl::opt<std::string> clock_rate("clock", cl::value_desc("MHZ"), cl::desc("Give times and TOPS in the report too"),
                                ours);
cl::opt<bool> lists_operators("list-operators", cl::desc("Print the operators that models may use, and stop"), ours);

void check_usage() {
  if (model_path.empty()) throw UsageError("give a model to compile");
  if (as_imported && !fusion_report.empty()) throw UsageError("-O0 fuses nothing, so it has no --fusion-report");
  if (target.getNumOccurrences() == 0 && llvm::StringRef(output).ends_with_insensitive(".nir")) target = Target::Nir;
  if (object_only && (assembly_only || target != Target::Npu))
    throw UsageError("-c goes with neither -S nor another target");
  if (as_imported && target != Target::Nir)
    throw UsageError("-O0 goes with --target nir; other targets have --no-fuse");
  if (target != Target::Highway && target != Target::Cuda && (!header.empty() || name.getNumOccurrences() > 0))
    throw UsageError("--header and --name go with --target highway or cuda");
  if (threads != 1 && (target != Target::Highway || !Interval{1, highway::kMaxThreads}.contains(threads)))
    throw UsageError(format("--threads goes with --target highway, and is from 1 to {}", highway::kMaxThreads));
  if (target != Target::Cuda && architecture.getNumOccurrences() + batch.getNumOccurrences() > 0)
    throw UsageError("--sm and --batch go with --target cuda");
  if (architecture < cuda::kOldestArchitecture)
    throw UsageError(format("--sm is {} or more", cuda::kOldestArchitecture));
  if (batch < 1) throw UsageError("--batch is 1 or more");
  std::vector<std::string> for_npu = given_npu_options();
  if (reports) for_npu.emplace_back("--report");
  if (target != Target::Npu && !for_npu.empty())
    throw UsageError(format("{} goes with --target npu", for_npu[0].substr(0, for_npu[0].find('='))));
}

std::optional<double> read_clock() {
  if (clock_rate.getNumOccurrences() == 0) return std::nullopt;
  if (!reports) throw UsageError("--clock goes with --report");
  char* rest = nullptr;
  const double number = std::strtod(clock_rate.c_str(), &rest);
  const std::string unit = llvm::StringRef(rest).trim().lower();
  const double hertz = number * (unit.empty() || unit == "mhz" ? 1e6 : unit == "ghz" ? 1e9 : 0);
  if (hertz >= 1 && hertz <= kMaxClockHertz) return hertz;
  throw UsageError(
      format("--clock takes a rate such as 500, 500MHz or 1.2GHz, up to 100 GHz, not '{}'", one_line(clock_rate)));
}

cuda::Workload cuda_workload() { return {.architecture = architecture, .samples = batch}; }

void check_output() {
  if (reports && output == "-") throw UsageError("--report goes to standard output, so -o cannot");
  if (output.empty() && (!reports || !depfile.empty())) throw UsageError("give the file to write, with -o");
}

void check_destinations(std::span<const std::string> sources) {
  std::vector<std::string> destinations = {output, header, depfile, fusion_report};
  std::erase(destinations, "");
  refuse_clashing_outputs(destinations, sources);
}

void write_output(const ir::Graph& graph, const isa::Cpu& cpu, const backend::Options& options) {
  const auto write_exported = [](const auto& exported) {
    write_file(output, exported.source);
    if (!header.empty()) write_file(header, exported.header);
  };
  if (target == Target::Nir) return write_file(output, nir::print(graph));
  if (target == Target::Highway) return write_exported(highway::export_model(graph, name, threads));
  if (target == Target::Cuda) return write_exported(cuda::export_model(graph, name, cuda_workload()));
  if (assembly_only) return write_file(output, backend::compile_to_assembly(graph, cpu, options));
  write_file(output, object_only ? backend::compile_to_object(graph, cpu, options)
                                 : backend::compile_to_executable(graph, cpu, options));
}

report::Remarks remarks_for_target(const ir::Graph& graph, const isa::Cpu& cpu, const backend::Options& options) {
  if (target == Target::Npu) return report::remarks_for_npu(graph, cpu, options);
  if (target == Target::Highway) return report::remarks_for_highway(graph);
  return target == Target::Cuda ? report::remarks_for_cuda(graph, cuda_workload()) : report::Remarks();
}

ExitStatus compile(Diagnostics& diagnostics) {
  if (lists_operators) {
    print(report::list_operators());
    return ExitStatus::Success;
  }
  check_usage();
  const backend::Options options = chosen_npu_options();
  const std::optional<double> clock_hertz = read_clock();
  check_output();
  const PassOptions passes = chosen_pass_options();
  const isa::Cpu cpu = isa::chosen_cpu();
  Model model = read_chosen_model(model_path);
  if (target == Target::Npu)
    llvm::append_range(model.files, backend::survey_kernels(model.graph, cpu, options, diagnostics));
  std::vector<std::string> sources = isa::with_cpu_file(model.files);
  std::erase(sources, "-");
  check_destinations(sources);
  const std::string rule = depfile.empty() ? "" : make_rule(output, sources);

  const ir::Graph graph = as_imported ? std::move(model.graph) : optimize(std::move(model.graph), passes);
  if (!output.empty()) write_output(graph, cpu, options);
  if (reports) {
    const Bytes executable = backend::compile_to_executable(graph, cpu, options);
    print(emu::to_layer_table(parse_executable(executable, model_path), clock_hertz));
  }
  if (!fusion_report.empty()) {
    write_file(fusion_report, report::describe_fusion(graph, passes, remarks_for_target(graph, cpu, options)));
  }
  if (!depfile.empty()) write_file(depfile, rule);
  return ExitStatus::Success;
}

}  // namespace
}  // namespace npu

int main(int argc, char** argv) {
  return npu::run_tool(argc, argv, "Compiles a model for the NPU, the CPU or the GPU", npu::compile);
}
