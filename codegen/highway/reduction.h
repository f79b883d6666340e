// Writes the steps that pool and reduce, for kernels/reduction-inl.h.
#pragma once

#include "codegen/highway/builder.h"

namespace npu::highway {

void write_core(Builder& builder, const ir::Operator& op, const ir::Pooling& core);
void write_core(Builder& builder, const ir::Operator& op, const ir::Reduction& core);

}  // namespace npu::highway
