// The algebra of moves: which pieces are the same walk, and what a piece of a move's output takes from its inputs.
#pragma once

#include <optional>
#include <vector>

#include "codegen/ir/graph.h"

namespace npu::ir {

// The piece that is the whole view, in order.
Piece all_of(const View& input);

// The piece that repeats the view along its axes of extent 1, to fill a shape of the same rank.
Piece repeat_to(const View& input, const Shape& shape);

// Whether the piece reads all of its input, in order.
bool keeps_order(const Piece& piece);

// The next three are for a move's only piece, whose results may have any shape with as many elements.

// The same walk with as few axes as can describe it, and at least one.
Piece coalesce(const Piece& piece);
bool walk_alike(const Piece& a, const Piece& b);

// The same walk, with each axis cut where it passes from one axis of `input` to the next.
Piece split_along(const Piece& piece, const Shape& input);

// The coordinates of an element, from its place in row-major order.
Shape coordinates_of(int64_t index, const Shape& shape);

// A move's results, and where each comes from.
struct Arrangement {
  Shape shape;
  std::vector<Piece> pieces;
};

Arrangement arrange(const Piece& only);
std::optional<Arrangement> arrangement_of(const Operator& op);  // Nothing unless it is a move.

// Pieces that fill the same box as `reader` does, from the inputs of the move that it reads. Nothing if strides cannot
// say that.
std::optional<std::vector<Piece>> read_through(const Piece& reader, const Arrangement& move);

}  // namespace npu::ir
