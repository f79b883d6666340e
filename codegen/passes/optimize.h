// The passes that every back end wants. None changes a byte of any output.
#pragma once

#include "codegen/passes/options.h"

namespace npu {

// Runs the passes below. Inputs and outputs keep their order, but tensors get new ids.
ir::Graph optimize(ir::Graph graph, const PassOptions& options = {});

std::vector<std::string_view> pass_names();

namespace passes {

// Drops operators and tensors on which no output depends. Inputs and states stay.
void remove_dead(ir::Graph& graph);

// Where a map only copies a tensor, has its readers view that tensor instead.
void fold_reshapes(ir::Graph& graph);

// Joins each map with the operator that makes its input, where nothing else reads that input.
void fuse_maps(ir::Graph& graph);

// Drops from each expression what is repeated, unused or without effect, and the side inputs that it no longer reads.
void simplify(ir::Graph& graph);

}  // namespace passes
}  // namespace npu
