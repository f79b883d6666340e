// Cores with any parameters over a given input, down to windows that miss it altogether.
#pragma once

#include "codegen/lower/builder.h"
#include "runtime/fuzz/graph_maker.h"

namespace npu::fuzz {

// Each of these gives an operator whose expression so far is its core's result. The input has the rank that the core
// takes, and `weights` is a type that it can be multiplied by.
ir::Operator any_contraction(GraphMaker& make, const ir::View& image, ElementType weights, int64_t groups,
                             int64_t filters);
ir::Operator any_product(GraphMaker& make, const ir::View& matrices, ElementType weights, bool transposed);
ir::Operator any_pooling(GraphMaker& make, const ir::View& image, ir::Reducer reducer);
ir::Operator reduction(const GraphMaker& make, const ir::View& input, ir::Reducer reducer);

enum class MoveKind { Transpose, Slice, Concatenate, Pad, PadFromBorder, Tile, Gather };
constexpr int kMoveKinds = static_cast<int>(MoveKind::Gather) + 1;

ir::View any_move(GraphMaker& make, lower::Builder& builder, const ir::View& input, MoveKind kind);

}  // namespace npu::fuzz
