// A product takes its weights either way round, so a move that makes them need not swap their last two axes. It then
// copies whole rows, or has nothing left to do.
#include <utility>

#include "codegen/passes/optimize.h"
#include "codegen/passes/rewriter.h"

namespace npu::passes {
namespace {

void fold_transpose(Rewriter& rewriter, ir::Operator& op) {
  const auto* product = std::get_if<ir::Product>(&op.core);
  if (product == nullptr) return;
  const ir::TensorId weights = product->weights.tensor;
  const std::optional<ir::Arrangement> move = rewriter.arrangement(weights);
  if (!move || move->pieces.size() != 1) return;

  ir::Piece swapped = ir::all_of(product->weights);
  std::swap(swapped.extents[1], swapped.extents[2]);
  std::swap(swapped.strides[1], swapped.strides[2]);
  const auto pieces = ir::read_through(ir::split_along(swapped, move->shape), *move);
  if (!pieces) return;
  const ir::Piece piece = ir::coalesce(pieces->front());
  if (piece.strides.back() != 1 || move->pieces[0].strides.back() == 1 || piece.extents.size() > kMaxRank) return;

  const std::vector<std::string>& sources = rewriter.maker(weights)->sources;
  const ElementType type = rewriter.type(weights);
  ir::Product core = *product;
  core.transposed = !core.transposed;
  core.weights = {piece.input.tensor, swapped.extents};
  if (!ir::keeps_order(piece)) {
    if (!rewriter.is_private(weights, op)) return;
    core.weights.tensor = rewriter.add(make_move(sources, ir::arrange(piece), type), type, weights, "rows").tensor;
  }
  rewriter.replace(op, {join_sources(sources, op.sources), core, op.shape, op.sides, op.expression});
}

}  // namespace

void fold_transposes(ir::Graph& graph) { Rewriter::apply(graph, fold_transpose); }

}  // namespace npu::passes
