#include "codegen/highway/builder.h"

#include <algorithm>

#include "support/base/format.h"

namespace npu::highway {

Builder::Builder(const ir::Graph& graph, int threads)
    : graph_(graph),
      threads_(threads),
      memory_(plan_memory(graph)),
      next_scratch_(memory_.arena_bytes),
      arena_bytes_(memory_.arena_bytes),
      constants_(sizeof(int64_t)) {}

Address Builder::tensor(ir::TensorId id) {
  const ir::Tensor& tensor = graph_[id];
  if (!tensor.constant) return memory_.addresses[id];
  const auto [entry, is_new] = constant_tensors_.try_emplace(id);
  if (is_new) entry->second = constant(toggle_storage(tensor.type.element, *tensor.constant));
  return entry->second;
}

Address Builder::scratch(int64_t bytes) {
  const Address address = {Space::Arena, next_scratch_};
  next_scratch_ += round_up(bytes, kAlignment);
  arena_bytes_ = std::max(arena_bytes_, next_scratch_);
  return address;
}

Address Builder::constant(ByteSpan bytes) {
  int64_t& offset = constant_offsets_[std::hash<std::string_view>()(as_text(bytes))];
  if (offset == 0 || !as_text(constants_).substr(offset).starts_with(as_text(bytes))) {
    offset = round_up(std::ssize(constants_), kAlignment);
    constants_.resize(offset);
    constants_.insert(constants_.end(), bytes.begin(), bytes.end());
  }
  return {Space::Constants, offset};
}

std::string Builder::expression_type(const std::string& members) {
  const auto [entry, is_new] = expression_names_.emplace(members, format("Expression{}", expression_names_.size()));
  if (is_new) append(expressions_, "struct {} {{\n{}}};\n\n", entry->second, members);
  return entry->second;
}

int64_t Builder::count_parts(double cycles) const {
  constexpr double kFewestCyclesInPart = 2500;  // Several times what it takes to hand a part to another core.
  return static_cast<int64_t>(std::clamp<double>(cycles / kFewestCyclesInPart, 1, threads_));
}

int64_t Builder::kernel_index(std::string_view kernel) {
  const auto [entry, is_new] = kernel_indices_.emplace(kernel, kernel_indices_.size());
  if (is_new) append(kernels_, "    {},\n", kernel);
  return entry->second;
}

Program Builder::finish() && {
  const int64_t first_step = list(steps_).offset;
  store(constants_.data(), first_step);
  constants_.resize(round_up(std::ssize(constants_), kAlignment) + kSlackBytes);
  return {.model = format("{}constexpr std::array<highway::Kernel*, {}> kKernels = {{\n{}}};\n", expressions_,
                          kernel_indices_.size(), kernels_),
          .constants = std::move(constants_),
          .steps = std::ssize(steps_),
          .arena_bytes = arena_bytes_ + kSlackBytes,
          .initial_state = std::move(memory_.initial_state),
          .milestones = std::move(milestones_)};
}

}  // namespace npu::highway
