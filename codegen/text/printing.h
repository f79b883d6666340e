// What the parts of the printer share.
#pragma once

#include <set>
#include <string>

#include "codegen/ir/graph.h"

namespace npu::nir {

// What the text calls each tensor. That is its name, unless the name is long or is taken.
class Labels {
 public:
  explicit Labels(const ir::Graph& graph) : graph_(graph), spellings_(graph.tensors.size()) {}

  const ir::Graph& graph() const { return graph_; }
  bool is_taken(const std::string& label) const { return taken_.contains(label); }
  bool is_own_name(ir::TensorId id) const;

  void give(ir::TensorId id);
  const std::string& operator[](ir::TensorId id) const { return spellings_[id]; }
  std::string operator[](const ir::View& view) const;

 private:
  const ir::Graph& graph_;
  std::vector<std::string> spellings_;
  std::set<std::string> taken_;
  int made_up_ = 0;
};

std::string print_core(const Labels& labels, const ir::Operator& op);

// The right-hand side of the operator's statement: its value, its bindings, and `@over` if it needs that.
std::string print_formula(const Labels& labels, ir::Operator op);

}  // namespace npu::nir
