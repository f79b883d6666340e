// A program while it is being written: its constants, its scratch memory, its expressions and its steps.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "codegen/highway/generate.h"
#include "codegen/highway/kernels/plans.h"
#include "codegen/highway/memory.h"

namespace npu::highway {

class Builder {
 public:
  Builder(const ir::Graph& graph, std::span<const Shares> groups, const Options& options);

  const ir::Graph& graph() const { return graph_; }
  ElementType element(const ir::View& view) const { return graph_[view.tensor].type.element; }
  Encoding encoding(ir::TensorId id) const { return memory_.encodings[id]; }
  std::span<const plan::Storage> storage() const { return memory_.storage; }
  const SkippedGathers& skipped_gathers() const { return memory_.skipped_gathers; }

  Address tensor(ir::TensorId id);

  // Both last until the next operator or group frees them. Each part of a step has its own of the second.
  Address scratch(int64_t bytes);
  Address own(int64_t bytes);
  void free_scratch();

  // Equal constants are kept once.
  Address constant(ByteSpan bytes);

  template <typename T>
  Address constant(const std::vector<T>& items) {
    return constant(ByteSpan(reinterpret_cast<const uint8_t*>(items.data()), items.size() * sizeof(T)));
  }

  template <typename T>
  List<T> list(const std::vector<T>& items) {
    return {constant(items).offset, std::ssize(items)};
  }

  // Names the struct with these members. Operators that share one also share their kernel's code.
  std::string expression_type(const std::string& members);

  // How many threads a step of about this many cycles is worth.
  int64_t count_parts(double cycles) const;

  template <typename Plan>
  void add_step(std::string_view kernel, const Plan& plan, int64_t parts, const std::vector<Argument>& arguments = {}) {
    steps_.push_back({kernel_index(kernel), parts, constant(std::vector{plan}).offset, list(arguments)});
  }

  // Takes back the step that `write` adds, as that of a member whose turns make `turn_rows` or more.
  Step write_member(int64_t turn_rows, const std::function<void()>& write);
  std::optional<int64_t> turn_rows() const { return turn_rows_; }  // Nothing outside a group.

  int64_t count_steps() const { return std::ssize(steps_); }
  void add_milestone(int64_t first_step, ir::TensorId id) {
    milestones_.push_back({{first_step, count_steps()}, id, tensor(id), encoding(id)});
  }

  Program finish() &&;

 private:
  int64_t kernel_index(std::string_view kernel);

  const ir::Graph& graph_;
  int threads_;
  MemoryPlan memory_;
  int64_t next_scratch_;
  int64_t arena_bytes_;
  int64_t next_own_;
  int64_t own_bytes_;
  std::optional<int64_t> turn_rows_;

  Bytes constants_;
  std::unordered_map<size_t, int64_t> constant_offsets_;  // By the hash of their bytes.
  std::map<ir::TensorId, Address> constant_tensors_;

  std::map<std::string, std::string> expression_names_;
  std::string expressions_;
  std::map<std::string, int64_t> kernel_indices_;
  std::string kernels_;
  std::vector<Step> steps_;
  std::vector<Milestone> milestones_;
};

}  // namespace npu::highway
