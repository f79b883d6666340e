#include "codegen/cuda/memory.h"

#include <algorithm>

namespace npu::cuda {

int64_t port_bytes(const ir::Graph& graph) {
  int64_t bytes = 0;
  for (const ir::TensorId id : graph.inputs) bytes += graph[id].type.bytes();
  for (const ir::TensorId id : graph.outputs) bytes += graph[id].type.bytes();
  return bytes;
}

int64_t max_samples(const ir::Graph& graph) {
  // Enough to hide the cost of the launches. Nothing overlaps the first chunk's upload, so more would be slower.
  constexpr int64_t kChunkBytes = 64 << 20;
  if (!graph.states.empty()) return 1;
  int64_t largest_bytes = 1;
  for (const ir::Tensor& tensor : graph.tensors) {
    if (!tensor.constant) largest_bytes = std::max(largest_bytes, tensor.type.bytes());
  }
  return std::max<int64_t>(std::min(kMaxTensorBytes / largest_bytes, kChunkBytes / (port_bytes(graph) + 1)), 1);
}

std::vector<plan::Block> inner_blocks(const ir::Graph& graph) {
  const std::vector<std::optional<Interval>> lives = plan::lifetimes(graph);
  std::vector<plan::Block> blocks(lives.size());
  for (const ir::Operator& op : graph.operators) blocks[op.output] = {graph[op.output].type.bytes(), *lives[op.output]};
  for (const ir::TensorId id : graph.results()) blocks[id] = {};
  return blocks;
}

// Arguments arrive before the first step, and results leave after the last.
Memory::Memory(const ir::Graph& graph, std::vector<plan::Block> inner) : graph_(graph) {
  for (const std::vector<ir::TensorId>& ids : {graph.arguments(), graph.results()}) {
    for (const ir::TensorId id : ids) inner[id] = {graph[id].type.bytes(), {0, std::ssize(graph.operators)}};
  }
  workspace_ = plan::place_blocks(inner, kAlignmentBytes);
}

Argument Memory::place(const Parameter& parameter) {
  if (const Number* number = parameter.number()) return {Argument::Number, number->value};
  if (!parameter.is_pointer()) return {Argument::IsWatched};
  if (const auto* bytes = std::get_if<Bytes>(&parameter.value)) return {Argument::Constants, add_constant(*bytes)};
  const ir::TensorId id = std::get<ir::TensorId>(parameter.value);
  const Bytes* contents = graph_[id].constant.get();
  if (contents == nullptr) return {Argument::Workspace, workspace_.offsets[id]};
  const auto [placed, is_new] = constant_tensors_.try_emplace(contents);
  if (is_new) placed->second = add_constant(*contents);
  return {Argument::Constants, placed->second};
}

Program Memory::finish() && {
  Schedule schedule{.workspace_bytes = workspace_bytes(), .max_samples = max_samples(graph_)};
  for (const ir::TensorId id : graph_.inputs) schedule.inputs.push_back(buffer(id));
  for (const ir::TensorId id : graph_.outputs) schedule.outputs.push_back(buffer(id));
  for (const ir::State& state : graph_.states) {
    schedule.states.push_back({buffer(state.before), add_constant(*state.initial)});
  }
  return {.constants = std::move(constants_), .schedule = std::move(schedule)};
}

int64_t Memory::add_constant(const Bytes& bytes) {
  const int64_t offset = round_up(std::ssize(constants_), kAlignmentBytes);
  constants_.resize(offset);
  constants_.insert(constants_.end(), bytes.begin(), bytes.end());
  return offset;
}

}  // namespace npu::cuda
