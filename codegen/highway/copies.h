// Writes the steps of kernels/copy-inl.h.
#pragma once

#include <vector>

#include "codegen/highway/builder.h"

namespace npu::highway {

void write_core(Builder& builder, const ir::Operator& op, const ir::Move& core);
void write_core(Builder& builder, const ir::Operator& op, const ir::Gather& core);

// The strides are in elements, of `size` bytes each.
void write_copy(Builder& builder, Address from, Address to, int64_t size, const std::vector<plan::CopyAxis>& axes);

// Makes [batch, columns, rows] of [batch, rows, columns], in scratch memory.
Address write_transpose(Builder& builder, Address from, const TensorType& type);

constexpr double cycles_to_copy(int64_t bytes) { return static_cast<double>(bytes) / 32; }

}  // namespace npu::highway
