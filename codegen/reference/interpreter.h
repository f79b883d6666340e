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

// The same for an operator that reads only constants.
std::shared_ptr<const Bytes> fold(const ir::Graph& graph, const ir::Operator& op);

// Is shown each argument, and then each operator's output.
using Show = std::function<void(ir::TensorId tensor, int64_t sample, ByteSpan bytes)>;

// Runs one sample, from the graph's `arguments()` to its `results()`.
std::vector<Bytes> interpret(const ir::Graph& graph, std::span<const ByteSpan> arguments, const Show& show = {},
                             int64_t sample = 0);

// Runs every sample in order, from the initial state.
Batch interpret(const ir::Graph& graph, const Batch& inputs, const Show& show = {});

}  // namespace npu::reference
