#include "codegen/report/targets.h"

#include "codegen/highway/generate.h"
#include "codegen/npu/program.h"
#include "support/base/format.h"

namespace npu::report {
namespace {

constexpr std::string_view kInPlace = "costs nothing: its elements are made in place";

std::string_view describe(const backend::Part& part, backend::Home::Kind home) {
  if (part.stripes && part.stripes->rolls) return "the result rolls through the scratchpad, a stripe at a time";
  if (home == backend::Home::Kind::Scratchpad) return "the result stays in the scratchpad";
  if (home == backend::Home::Kind::Own) return "the result goes to its own buffer in global memory";
  return "the result goes through global memory: the scratchpad is full, or a hand-written kernel needs it";
}

std::string describe_calls(int64_t calls) {
  if (calls == 0) return std::string(kInPlace);
  return calls == 1 ? "one kernel call"
                    : format("{} kernel calls: pieces, staging or a long expression go apart", calls);
}

}  // namespace

Remarks remarks_for_npu(const ir::Graph& graph, const isa::Cpu& cpu, const backend::Options& options) {
  const backend::Program program = backend::compile_to_program(graph, cpu, options);
  Remarks remarks;
  for (const ir::Operator& op : graph.operators)
    remarks[op.output] = op.only_copies() ? kInPlace : "has no code of its own";
  for (const backend::Task& task : program.tasks) {
    for (const backend::Part& part : task.parts) {
      for (const ir::TensorId output : part.outputs)
        remarks[output] = format("{}; {}", part.title, describe(part, program.homes.of[output].kind));
    }
  }
  return remarks;
}

Remarks remarks_for_highway(const ir::Graph& graph) {
  Remarks remarks;
  for (const ir::Operator& op : graph.operators) remarks[op.output] = "costs nothing: its reader picks the rows itself";
  for (const highway::Milestone& milestone : highway::generate(graph).milestones) {
    remarks[milestone.tensor] = describe_calls(milestone.steps.end - milestone.steps.begin);
  }
  return remarks;
}

Remarks remarks_for_cuda(const ir::Graph& graph, const cuda::Workload& workload) {
  const bool is_one_kernel = cuda::is_small(graph);
  Remarks remarks;
  for (const cuda::Sight& sight : cuda::generate(graph, workload).sights) {
    remarks[sight.tensor] =
        is_one_kernel ? "part of the one kernel that runs the whole model"
                      : format("ends with launch {}: the model is too large for one kernel", sight.launch + 1);
  }
  return remarks;
}

}  // namespace npu::report
