// A program with one launch for each step, and one kernel for each function.
//
// A number on which all of a function's callers agree is written into its kernel, where the compiler can fold it. The
// others are passed at launch. So sharing costs nothing until there is something to share.
#include <algorithm>

#include "codegen/cuda/functions.h"
#include "codegen/cuda/memory.h"
#include "codegen/cuda/spell.h"
#include "support/base/format.h"
#include "support/base/text.h"

namespace npu::cuda {
namespace {

// For each of the function's parameters.
std::vector<bool> find_passed(const Functions::Function& function) {
  const std::vector<Parameter>& first = function.callers.front()->parameters;
  std::vector<bool> passed(first.size());
  for (size_t i = 0; i < first.size(); ++i) {
    const auto differs = [&](const Step* step) { return step->parameters[i].value != first[i].value; };
    passed[i] = first[i].number() == nullptr || std::ranges::any_of(function.callers, differs);
  }
  return passed;
}

Kernel write_kernel(const Functions::Function& function, const std::vector<bool>& passed) {
  const Step& first = *function.callers.front();
  std::string parameters;
  std::string arguments;
  for (size_t i = 0; i < passed.size(); ++i) {
    const Parameter& each = first.parameters[i];
    if (passed[i]) append(parameters, ",\n    {}", declare(each, "__restrict__ "));
    append(arguments, ", {}", passed[i] ? each.name : spell(each.number()->value, each.number()->lane));
  }
  const std::string name = "run_" + function.name;
  return {name,
          in_namespace(format("{}NPU_KERNEL({}) void {}(\n    U32 samples{}) {{\n"
                              "  {}({{samples, block_index()}}{});\n}}\n",
                              function.source, first.grid.block_threads, name, parameters, function.name, arguments))};
}

}  // namespace

Program generate_launches(const ir::Graph& graph, int architecture) {
  const std::vector<Step> steps = plan_steps(graph, architecture == kHopper ? Tiles::Staged : Tiles::Large);
  const Functions functions = write_functions(steps);
  std::vector<std::vector<bool>> passed(functions.all.size());
  std::ranges::transform(functions.all, passed.begin(), find_passed);

  Memory memory(graph, inner_blocks(graph));
  std::vector<Launch> launches;
  std::vector<Sight> sights;
  for (size_t index = 0; index < steps.size(); ++index) {
    const Step& step = steps[index];
    Launch& launch = launches.emplace_back(Launch{.kernel = functions.of_step[index], .grid = step.grid});
    for (size_t i = 0; i < step.parameters.size(); ++i) {
      if (passed[launch.kernel][i]) launch.arguments.push_back(memory.place(step.parameters[i]));
    }
    if (step.ends_operator) sights.push_back({index, step.output(), memory.buffer(step.output())});
  }

  Program program = std::move(memory).finish();
  for (size_t i = 0; i < passed.size(); ++i) program.kernels.push_back(write_kernel(functions.all[i], passed[i]));
  for (const Step& step : steps) program.notes.push_back({step.name, step.moved_bytes});
  program.schedule.launches = std::move(launches);
  program.watched = program.schedule;
  program.sights = std::move(sights);
  return program;
}

}  // namespace npu::cuda
