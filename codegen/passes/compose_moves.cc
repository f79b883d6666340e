// Has a move read what the move before it reads.
//
//   y = transpose(x)
//   z = slice(y)          becomes      z = move(x)
//
// Two that undo each other leave a move that keeps the order, which `fold_reshapes` then drops.
#include <algorithm>

#include "codegen/passes/optimize.h"
#include "codegen/passes/rewriter.h"

namespace npu::passes {
namespace {

// How many elements in a row it reads.
int64_t run_length(const ir::Piece& piece) {
  const ir::Piece plain = ir::coalesce(piece);
  return plain.strides.back() == 1 ? plain.extents.back() : 1;
}

// Either the move in between goes and no more elements are picked out than it picked, or the new piece is no harder.
bool is_gain(const Rewriter& rewriter, const ir::Piece& piece, std::span<const ir::Piece> parts) {
  if (parts.size() == 1 && run_length(parts[0]) >= run_length(piece)) return true;
  return rewriter.is_read_only_by_moves(piece.input.tensor) &&
         element_count(piece.extents) <= element_count(piece.input.shape);
}

std::optional<std::vector<ir::Piece>> look_through(const Rewriter& rewriter, const ir::Piece& piece) {
  const std::optional<ir::Arrangement> earlier = rewriter.arrangement(piece.input.tensor);
  if (!earlier) return std::nullopt;
  std::optional<std::vector<ir::Piece>> parts = ir::read_through(piece, *earlier);
  return parts && is_gain(rewriter, piece, *parts) ? parts : std::nullopt;
}

void compose(Rewriter& rewriter, ir::Operator& op) {
  std::optional<ir::Arrangement> move = ir::arrangement_of(op);
  if (!move) return;
  if (const auto earlier = rewriter.arrangement(move->pieces[0].input.tensor); earlier && move->pieces.size() == 1) {
    move->pieces[0] = ir::split_along(move->pieces[0], earlier->shape);
    move->shape = move->pieces[0].extents;
  }

  ir::Arrangement composed = {move->shape};
  std::vector<std::string> sources;
  bool has_changed = false;
  for (const ir::Piece& piece : move->pieces) {
    const std::optional<std::vector<ir::Piece>> parts = look_through(rewriter, piece);
    if (!parts) {
      composed.pieces.push_back(piece);
      continue;
    }
    composed.pieces.insert(composed.pieces.end(), parts->begin(), parts->end());
    sources = join_sources(std::move(sources), rewriter.maker(piece.input.tensor)->sources);
    has_changed = true;
  }
  if (!has_changed || composed.pieces.size() > std::max(Rewriter::kMaxPieces, move->pieces.size())) return;
  if (composed.pieces.size() == 1) composed = ir::arrange(composed.pieces[0]);
  if (composed.shape.size() > kMaxRank) return;
  rewriter.replace(op, make_move(join_sources(sources, op.sources), std::move(composed), rewriter.type(op.output)));
}

}  // namespace

void compose_moves(ir::Graph& graph) { Rewriter::apply(graph, compose); }

}  // namespace npu::passes
