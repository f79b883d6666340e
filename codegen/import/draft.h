// What an importer makes of a whole model, before it is known which part the user wants.
//
// An importer goes on past operators that it cannot lower, and leaves gaps. Only the gaps that the wanted outputs
// depend on are a reason to refuse the model, and they show where it could be cut instead.
#pragma once

#include <string>
#include <vector>

#include "codegen/import/gap.h"

namespace npu {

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
