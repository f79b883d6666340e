// The loop nests that define the cores.
#pragma once

#include <functional>
#include <vector>

#include "codegen/ir/graph.h"

namespace npu::reference {

using Values = std::vector<ir::Value>;

// The bytes of a tensor that has a value by now.
using Contents = std::function<ByteSpan(ir::TensorId)>;

// The result of the operator's core for each element. The operator does not only copy.
Values compute_core(const ir::Graph& graph, const ir::Operator& op, const Contents& contents);

// The output of an operator that only copies.
Bytes copy_elements(const ir::Graph& graph, const ir::Operator& op, const Contents& contents);

Values read_values(const ir::Graph& graph, const ir::View& view, const Contents& contents);

// Steps `index` to the next position of `shape` in row-major order. False after the last.
bool advance(Shape& index, const Shape& shape);

}  // namespace npu::reference
