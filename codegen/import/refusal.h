// Tells a model's owner of all that it needs and we lack, in one error and not one run at a time.
#pragma once

#include "codegen/import/flow.h"

namespace npu {

// Where a part of a model starts, besides at the model's own inputs, and where it ends.
struct Cut {
  std::vector<ir::TensorId> inputs;
  std::vector<ir::TensorId> outputs;
};

// Fails if there are gaps in that part. The error lists them, and gives the options for the most that would compile.
void refuse_gaps(const Flow& flow, const Cut& wanted);

}  // namespace npu
