// Checks the rules that graph.h and expression.h state, so that passes and back ends can take them for granted.
#pragma once

#include "codegen/ir/graph.h"

namespace npu::ir {

constexpr int64_t kMaxWindowExtent = 65535;           // For a window's reach, stride, dilation and padding.
constexpr int64_t kMaxWindowTaps = int64_t{1} << 23;  // A sum of this many bytes still fits in 32 bits.
constexpr size_t kMaxPieces = 4096;
constexpr size_t kMaxNodes = 1024;
constexpr size_t kMaxOperators = size_t{1} << 18;

// Fails with an `Error` that names the first tensor or operator to break a rule.
void verify(const Graph& graph);

// Parts of `verify`, for those who must trust a piece of a graph before that is whole.
void verify(const TensorType& type);
void verify(const WindowAxis& axis);
void verify(const Graph& graph, const Core& core, const Shape& results);
void verify(const Graph& graph, const Operator& op);

}  // namespace npu::ir
