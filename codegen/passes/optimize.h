// The passes that every back end wants. None changes a byte of any output.
#pragma once

#include "codegen/passes/options.h"

namespace npu {

// Runs the passes below. Inputs and outputs keep their order, but tensors get new ids.
ir::Graph optimize(ir::Graph graph, const PassOptions& options = {});

// As they run, and so with repeats.
std::vector<std::string_view> pass_sequence(const PassOptions& options);
std::vector<std::string_view> pass_names();

namespace passes {

// Drops operators and tensors on which no output depends. Inputs and states stay.
void remove_dead(ir::Graph& graph);

// Where an operator only copies a tensor, has its readers view that tensor instead.
void fold_reshapes(ir::Graph& graph);

// Joins an operator with the one that makes its side input, where nothing else reads that and one of the two is a map.
void fuse_maps(ir::Graph& graph);

// Drops from each expression what is repeated, unused or without effect, and the side inputs that it no longer reads.
void simplify(ir::Graph& graph);

// Makes one dilated convolution of a plain one between a space-to-batch and a batch-to-space.
void dilate_convolutions(ir::Graph& graph);

// Makes one move of a move that reads another.
void compose_moves(ir::Graph& graph);

// Swaps a map and a move, where either can then join its new neighbour or has fewer bytes to work on.
void move_maps(ir::Graph& graph);

// Has a window do the padding before it, where that holds what changes no result, and the cropping after it.
void fold_padding(ir::Graph& graph);

// Has a product read its weights the other way round, where a move would transpose them.
void fold_transposes(ir::Graph& graph);

// Replaces a long formula of one 8-bit value with a table.
void tabulate(ir::Graph& graph);

// Keeps one of each set of equal constants, and of operators that do the same to the same tensors.
void merge_identical(ir::Graph& graph);

}  // namespace passes
}  // namespace npu
