// Each target is asked to prepare the smallest of models, so the answers are those that a real one would get.
#include "runtime/host/survey.h"

#include "runtime/host/targets.h"
#include "support/base/text.h"

namespace npu::runtime {
namespace {

ir::Graph smallest_graph() {
  ir::Graph graph;
  const TensorType type = {ElementType::I8, {1}};
  graph.inputs = {graph.add({"x", type})};
  graph.outputs = {graph.add({"y", type})};
  graph.operators = {
      {.sources = {"copy"}, .shape = type.shape, .sides = {{graph.inputs[0], type.shape}}, .output = graph.outputs[0]}};
  graph.operators[0].expression.side(0);
  return graph;
}

std::string describe(const Target& target, const RunOptions& options) {
  try {
    const std::unique_ptr<Runner> runner = target.prepare(smallest_graph(), options);
    if (const auto obstacle = runner->obstacle()) return format("compiles, but cannot run: {}", *obstacle);
    return runner->device_in_full();
  } catch (const Error& error) {
    return format("missing: {}", error.diagnostics().front().message);
  }
}

}  // namespace

std::string survey_targets(const RunOptions& options) {
  std::string text;
  for (const Target& target : all_targets())
    append(text, "{:<10} {}\n", target.name, one_line(describe(target, options)));
  return text;
}

}  // namespace npu::runtime
