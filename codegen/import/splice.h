// Puts a kernel's specification into a model, in place of each operator that the user gave the kernel for.
#pragma once

#include "codegen/import/draft.h"

namespace npu {

// Fails if no operator has the kernel's name, or if the specification's ports do not fit one that has.
void splice(Draft& draft, const KernelOption& kernel, const ir::Graph& specification);

}  // namespace npu
