// What an importer cannot lower.
#pragma once

#include <functional>
#include <stdexcept>
#include <string>
#include <vector>

#include "codegen/import/options.h"
#include "codegen/ir/graph.h"

namespace npu {

// Thrown inside an importer for something that makes sense but that we cannot compile. The text follows the operator's
// name: "with STRING tensors". It is empty where the operator itself is what we lack.
struct Unsupported : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// An operator of the model that is not in the graph. Each of its outputs whose type the model declares is there, as a
// tensor that nothing makes.
struct Gap {
  std::string kind;                   // "TOPK_V2", "the custom operator 'Detect'".
  std::optional<std::string> reason;  // Nothing if its only fault is to read what another gap makes.
  std::vector<std::string> inputs;    // Those that are not constant.
  std::vector<std::string> outputs;
  std::string name;                  // The operator's own.
  std::map<size_t, Port> constants;  // By their place among all its inputs. They are read only for a kernel.

  bool is_named_by(const KernelOption& kernel) const;
  bool is_named_by_any(std::span<const KernelOption> kernels) const;

  // Adds it as the next input.
  void add_constant(const std::string& tensor_name, const ir::Graph& graph, const std::function<ir::View()>& read);
};

}  // namespace npu
