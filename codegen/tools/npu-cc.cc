#include <llvm/Support/CommandLine.h>

#include "codegen/cuda/export.h"
#include "codegen/highway/source.h"
#include "codegen/import/import.h"
#include "codegen/npu/compile.h"
#include "codegen/passes/optimize.h"
#include "isa/lib/cpu_option.h"
#include "support/base/file.h"
#include "support/base/tool.h"

int main(int argc, char** argv) {
  using namespace npu;
  namespace cl = llvm::cl;
  enum class Target { Npu, Highway, Cuda };
  const cl::cat ours(tool_options());
  cl::opt<std::string> model(cl::Positional, cl::Required, cl::desc("MODEL"), ours);
  cl::opt<std::string> output("o", cl::Required, cl::Prefix, cl::value_desc("OUT"),
                              cl::desc("Write here; - is standard output"), ours);
  cl::opt<Target> target("target", cl::init(Target::Npu), cl::desc("What to compile for"), ours,
                         cl::values(clEnumValN(Target::Npu, "npu", "A linked executable (the default)"),
                                    clEnumValN(Target::Highway, "highway", "C++ source on Highway"),
                                    clEnumValN(Target::Cuda, "cuda", "CUDA source")));
  cl::opt<bool> assembly_only("S", cl::desc("Stop at source: for the NPU, assembly in plain order"), ours);
  cl::opt<bool> object_only("c", cl::desc("Stop at a relocatable object (NPU only)"), ours);
  cl::opt<std::string> header("header", cl::value_desc("OUT.h"), cl::desc("Write a C header too (Highway and CUDA)"),
                              ours);
  cl::opt<std::string> name("name", cl::init("npu_model"), cl::value_desc("NAME"),
                            cl::desc("What the names in that header start with"), ours);
  cl::opt<int> threads("threads", cl::init(1), cl::value_desc("N"),
                       cl::desc("Split long steps among this many threads (Highway only)"), ours);

  return run_tool(argc, argv, "Compiles a model for the NPU, the CPU or the GPU", [&](Diagnostics&) {
    if (object_only && (assembly_only || target != Target::Npu))
      throw UsageError("-c goes with neither -S nor another target");
    if (target == Target::Npu && (!header.empty() || name.getNumOccurrences() > 0))
      throw UsageError("--header and --name go with --target highway or cuda");
    if (threads != 1 && (target != Target::Highway || !Interval{1, highway::kMaxThreads}.contains(threads)))
      throw UsageError(format("--threads goes with --target highway, and is from 1 to {}", highway::kMaxThreads));
    const isa::Cpu cpu = isa::chosen_cpu();
    std::vector<std::string> destinations = {output};
    if (!header.empty()) destinations.push_back(header);
    refuse_clashing_outputs(destinations, isa::with_cpu_file({model}));
    const ir::Graph graph = optimize(import_model(model));
    const auto write_exported = [&](const auto& exported) {
      write_file(output, exported.source);
      if (!header.empty()) write_file(header, exported.header);
    };
    if (target == Target::Highway) {
      write_exported(highway::export_model(graph, name, threads));
    } else if (target == Target::Cuda) {
      write_exported(cuda::export_model(graph, name));
    } else if (assembly_only) {
      write_file(output, backend::compile_to_assembly(graph, cpu));
    } else {
      write_file(output,
                 object_only ? backend::compile_to_object(graph, cpu) : backend::compile_to_executable(graph, cpu));
    }
    return ExitStatus::Success;
  });
}
