#include "codegen/cuda/generate.h"

#include <algorithm>
#include <map>

#include "codegen/cuda/call.h"
#include "codegen/plan/arena.h"
#include "support/base/format.h"
#include "support/base/text.h"

namespace npu::cuda {
namespace {

// Inputs arrive before the first launch, and outputs leave after the last.
plan::Placement plan_workspace(const ir::Graph& graph) {
  std::vector<std::optional<Interval>> lives = plan::lifetimes(graph);
  const int64_t steps = std::ssize(graph.operators);
  for (const ir::TensorId id : graph.inputs) lives[id] = Interval{0, steps};
  for (const ir::TensorId id : graph.outputs) lives[id]->max = steps;

  std::vector<plan::Block> blocks(lives.size());
  for (size_t id = 0; id < lives.size(); ++id) {
    if (lives[id]) blocks[id] = {graph.tensors[id].type.bytes(), *lives[id]};
  }
  return plan::place_blocks(blocks, kAlignmentBytes);
}

int64_t max_samples(const ir::Graph& graph) {
  int64_t largest_bytes = 1;
  for (const ir::Tensor& tensor : graph.tensors) {
    if (!tensor.constant) largest_bytes = std::max(largest_bytes, tensor.type.bytes());
  }
  return std::max<int64_t>(kMaxTensorBytes / largest_bytes, 1);
}

// All of a kernel that follows its name.
std::string write_kernel(const CoreCall& core, const EpilogueCode& epilogue, std::string_view output_type) {
  std::string text = "(\n    U32 samples,\n";
  for (const auto* parameters : {&core.parameters, &epilogue.parameters}) {
    for (const Parameter& each : *parameters) append(text, "    const {}* __restrict__ {},\n", each.element, each.name);
  }
  append(text, "    {}* __restrict__ output) {{\n  constexpr auto shape = {};\n{}", output_type, core.shape,
         epilogue.statements);
  append(text, "  {}<shape>(samples, {}epilogue);\n}}\n", core.function,
         join(core.parameters, "", [](const Parameter& each) { return each.name + ", "; }));
  return text;
}

class Generator {
 public:
  explicit Generator(const ir::Graph& graph) : graph_(graph), workspace_(plan_workspace(graph)) {}

  Program run() && {
    program_.kernels = "namespace npu::cuda {\n";
    for (const ir::Operator& op : graph_.operators) add_launch(op);
    program_.kernels += "\n}  // namespace npu::cuda\n";
    for (const ir::TensorId id : graph_.inputs) program_.inputs.push_back(buffer_of(id));
    for (const ir::TensorId id : graph_.outputs) program_.outputs.push_back(buffer_of(id));
    program_.workspace_bytes = std::max(workspace_.bytes, kAlignmentBytes);
    program_.max_samples = max_samples(graph_);
    return std::move(program_);
  }

 private:
  void add_launch(const ir::Operator& op) {
    const CoreCall core = plan_core(graph_, op);
    const EpilogueCode epilogue = write_epilogue(graph_, op, core.column_dimensions);
    const std::string text = write_kernel(core, epilogue, cpp_type(graph_[op.output].type.element));

    const auto [kernel, is_new] = kernel_names_.try_emplace(text, format("{}_{}", core.function, kernel_names_.size()));
    if (is_new) {
      append(program_.kernels, "\n// {}\nNPU_KERNEL void {}{}", string_literal(op.name()), kernel->second, text);
    }

    Launch launch{op.name(), kernel->second, core.grid, {}, op.output, buffer_of(op.output)};
    for (const auto* parameters : {&core.parameters, &epilogue.parameters}) {
      for (const Parameter& each : *parameters) {
        launch.arguments.push_back(std::visit([&](const auto& contents) { return place(contents); }, each.contents));
      }
    }
    launch.arguments.push_back(place(op.output));
    program_.launches.push_back(std::move(launch));
  }

  Buffer buffer_of(ir::TensorId id) const { return {workspace_.offsets[id], graph_[id].type.bytes()}; }

  Argument place(const Bytes& bytes) {
    Bytes& constants = program_.constants;
    const int64_t offset = round_up(std::ssize(constants), kAlignmentBytes);
    constants.resize(offset);
    constants.insert(constants.end(), bytes.begin(), bytes.end());
    return {.constant = true, .offset = offset};
  }

  Argument place(ir::TensorId id) {
    const Bytes* contents = graph_[id].constant.get();
    if (contents == nullptr) return {.constant = false, .offset = workspace_.offsets[id]};
    const auto [placed, is_new] = placed_constants_.try_emplace(contents);
    if (is_new) placed->second = place(*contents);
    return placed->second;
  }

  const ir::Graph& graph_;
  const plan::Placement workspace_;
  Program program_;
  std::map<std::string, std::string> kernel_names_;  // By their text.
  std::map<const Bytes*, Argument> placed_constants_;
};

}  // namespace

Program generate(const ir::Graph& graph) { return Generator(graph).run(); }

}  // namespace npu::cuda
