// What an importer makes of a whole model, before it is known which part the user wants.
//
// An importer goes on past operators that it cannot lower, and leaves gaps. Only the gaps that the wanted outputs
// depend on are a reason to refuse the model, and they show where it could be cut instead.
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

// Each of the model's tensors that is not constant is in `graph` under a name that no other has, with the model's shape
// and layout. What nothing reads is dropped later, at no cost.
struct Draft {
  ir::Graph graph;                   // With inputs and states. Outputs that it has come before those below.
  std::vector<std::string> outputs;  // Any named tensors: also inputs, constants, or one twice.
  std::vector<Gap> gaps;
  std::vector<std::string> files;  // The paths of the other files that were read, such as external weights.
};

// Cuts out the part that `options` ask for, joins up the states, and verifies it.
ir::Graph finish(Draft draft, const ImportOptions& options);

// A row of the manual's table of operators.
struct SupportedOperator {
  std::string name;
  std::string types;
  std::string notes;
};

}  // namespace npu
