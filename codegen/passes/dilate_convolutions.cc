// Some converters write a dilated convolution as three operators: space to batch, a plain convolution, batch to space.
//
//   contraction(space_to_batch(x))      is      space_to_batch(dilated contraction(x))
//
// The shuffle then meets its inverse, and `compose_moves` cancels the two.
#include <algorithm>

#include "codegen/ir/verify.h"
#include "codegen/passes/optimize.h"
#include "codegen/passes/rewriter.h"

namespace npu::passes {
namespace {

constexpr int64_t kMaxBlock = 256;

struct Blocks {
  int64_t rows = 1;
  int64_t columns = 1;
};

Shape in_space(const Shape& batched, Blocks blocks) {
  return {batched[0] / (blocks.rows * blocks.columns), batched[1] * blocks.rows, batched[2] * blocks.columns,
          batched[3]};
}

ir::Piece space_to_batch(ir::TensorId image, const Shape& batched, Blocks blocks) {
  const Shape space = in_space(batched, blocks);
  const Shape dense = ir::row_major_strides(space);
  return {{image, space},
          Shape(6),
          {blocks.rows, blocks.columns, space[0], batched[1], batched[2], batched[3]},
          {dense[1], dense[2], dense[0], dense[1] * blocks.rows, dense[2] * blocks.columns, 1}};
}

std::optional<Blocks> find_blocks(const ir::Piece& shuffle, const Shape& batched) {
  for (int64_t rows = 1; rows <= std::min(kMaxBlock, batched[0]); ++rows) {
    for (int64_t columns = 1; batched[0] % rows == 0 && columns <= std::min(kMaxBlock, batched[0]); ++columns) {
      if (rows * columns == 1 || batched[0] % (rows * columns) != 0) continue;
      if (ir::walk_alike(shuffle, space_to_batch(0, batched, {rows, columns}))) return Blocks{rows, columns};
    }
  }
  return std::nullopt;
}

bool dilate(ir::WindowAxis& axis, int64_t block) {
  axis.dilation *= block;
  axis.pad_before *= block;
  return (block == 1 || axis.stride == 1) &&
         std::max({axis.dilation, axis.reach(), axis.pad_before}) <= ir::kMaxWindowExtent;
}

void dilate_convolution(Rewriter& rewriter, ir::Operator& op) {
  const auto* plain = std::get_if<ir::Contraction>(&op.core);
  if (plain == nullptr || plain->rows.taps * plain->columns.taps == 1) return;
  const ir::View batched = plain->input;
  const std::optional<ir::Arrangement> move = rewriter.arrangement(batched.tensor);
  if (!move || move->pieces.size() != 1 || !rewriter.is_private(batched.tensor, op)) return;
  if (sides_vary_along(op, 0) || sides_vary_along(op, 1) || sides_vary_along(op, 2)) return;
  const ir::Piece& shuffle = move->pieces[0];
  const std::optional<Blocks> blocks = find_blocks(shuffle, batched.shape);
  if (!blocks || element_count(shuffle.input.shape) != element_count(batched.shape)) return;

  ir::Contraction core = *plain;
  if (!dilate(core.rows, blocks->rows) || !dilate(core.columns, blocks->columns)) return;
  core.input = {shuffle.input.tensor, in_space(batched.shape, *blocks)};
  const ElementType type = rewriter.type(op.output);
  const std::vector<std::string> sources = join_sources(rewriter.maker(batched.tensor)->sources, op.sources);
  const ir::View dilated =
      rewriter.add({sources, core, in_space(op.shape, *blocks), op.sides, op.expression}, type, op.output, "dilated");
  rewriter.replace(op, make_move(op.sources, ir::arrange(space_to_batch(dilated.tensor, op.shape, *blocks)), type));
}

}  // namespace

void dilate_convolutions(ir::Graph& graph) { Rewriter::apply(graph, dilate_convolution); }

}  // namespace npu::passes
