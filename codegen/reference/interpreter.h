// What a graph means. Every back end must give these bytes, except that one NaN or zero is as good as another.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "codegen/ir/graph.h"
#include "support/data/batch.h"

namespace npu::reference {

// The output of one operator. `contents` gives the bytes of each tensor that it reads.
Bytes interpret(const ir::Graph& graph, const ir::Operator& op, const std::function<ByteSpan(ir::TensorId)>& contents);

// Runs one sample, from the graph's `arguments()` to its `results()`.
std::vector<Bytes> interpret(const ir::Graph& graph, std::span<const ByteSpan> arguments);

// Runs every sample in order, from the initial state.
Batch interpret(const ir::Graph& graph, const Batch& inputs);

}  // namespace npu::reference
