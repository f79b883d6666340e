// A window pads and crops its image for nothing, where a move copies all of it.
//
//   y = pad(x, zero point)
//   z = contraction(y)          becomes      z = contraction(x, padding)
#include <algorithm>

#include "codegen/ir/verify.h"
#include "codegen/passes/optimize.h"
#include "codegen/passes/rewriter.h"

namespace npu::passes {
namespace {

constexpr size_t kRows = 1;
constexpr size_t kColumns = 2;

// Calls `action` with the core, if that has a window.
template <typename Action>
void with_window(ir::Operator& op, const Action& action) {
  if (auto* contraction = std::get_if<ir::Contraction>(&op.core)) action(*contraction);
  if (auto* pooling = std::get_if<ir::Pooling>(&op.core)) action(*pooling);
}

// The element that changes no result.
ir::Value idle_value(const ir::Contraction& core, ElementType /*type*/) { return core.input_zero; }

ir::Value idle_value(const ir::Pooling& core, ElementType type) {
  const ir::Value neutral = ir::neutral_value(core.reducer, ir::lane_of(type));
  return is_float(type) ? neutral : std::clamp(neutral, value_range(type).min, value_range(type).max);
}

// The least i8 stands for no element only beside a real one: a maximum over nothing is the least i32.
bool needs_a_real_tap(const ir::Contraction& /*core*/) { return false; }
bool needs_a_real_tap(const ir::Pooling& core) { return core.reducer != ir::Reducer::Sum; }

bool every_window_meets_input(const ir::WindowAxis& axis, int64_t extent, int64_t results) {
  return axis.dilation <= extent && axis.pad_before < axis.reach() &&
         (results - 1) * axis.stride - axis.pad_before < extent;
}

bool repeats(const ir::Graph& graph, const ir::Piece& piece, ir::Value value) {
  const ir::Tensor& tensor = graph[piece.input.tensor];
  return tensor.constant && std::ranges::count(piece.strides, 0) == std::ssize(piece.strides) &&
         ir::load_value(tensor.type.element, tensor.constant->data(), piece.offset) == value;
}

// The rows and columns of `image` outside which all its pieces repeat `idle`, as a piece of it at that origin.
std::optional<ir::Piece> find_inside(const ir::Graph& graph, const ir::View& image, std::vector<ir::Piece> pieces,
                                     ir::Value idle) {
  if (std::erase_if(pieces, [&](const ir::Piece& piece) { return repeats(graph, piece, idle); }) == 0 ||
      pieces.empty()) {
    return std::nullopt;
  }
  ir::Piece inside = ir::all_of(image);
  for (const size_t axis : {kRows, kColumns}) {
    int64_t begin = image.shape[axis];
    int64_t end = 0;
    for (const ir::Piece& piece : pieces) {
      begin = std::min(begin, piece.origin[axis]);
      end = std::max(end, piece.origin[axis] + piece.extents[axis]);
    }
    inside.origin[axis] = begin;
    inside.extents[axis] = end - begin;
    inside.offset += begin * inside.strides[axis];
  }
  return inside.extents == image.shape ? std::nullopt : std::optional(inside);
}

template <typename WindowedCore>
bool widen_padding(WindowedCore& core, const ir::Piece& inside, const Shape& results) {
  return std::ranges::all_of(std::array{kRows, kColumns}, [&](size_t axis) {
    ir::WindowAxis& window = axis == kRows ? core.rows : core.columns;
    window.pad_before += inside.origin[axis];
    return window.pad_before <= ir::kMaxWindowExtent &&
           (!needs_a_real_tap(core) || every_window_meets_input(window, inside.extents[axis], results[axis]));
  });
}

template <typename WindowedCore>
void fold_padding_into(Rewriter& rewriter, ir::Operator& op, WindowedCore core) {
  const ir::TensorId padded = core.input.tensor;
  const ElementType type = rewriter.type(padded);
  const std::optional<ir::Arrangement> move = rewriter.arrangement(padded);
  const auto pieces = move ? ir::read_through(ir::all_of(core.input), *move) : std::nullopt;
  auto inside = pieces ? find_inside(rewriter.graph(), core.input, *pieces, idle_value(core, type)) : std::nullopt;
  if (!inside || !widen_padding(core, *inside, op.shape)) return;

  inside->origin.assign(inside->origin.size(), 0);
  const std::optional<std::vector<ir::Piece>> rest = ir::read_through(*inside, *move);
  if (!rest) return;
  const std::vector<std::string>& sources = rewriter.maker(padded)->sources;
  if (rest->size() == 1 && ir::keeps_order(rest->front())) {
    core.input = {rest->front().input.tensor, inside->extents};
  } else if (rewriter.is_private(padded, op)) {
    core.input = rewriter.add(make_move(sources, {inside->extents, *rest}, type), type, padded, "inside");
  } else {
    return;
  }
  rewriter.replace(op, {join_sources(sources, op.sources), core, op.shape, op.sides, op.expression});
}

// The box of `shape` that the piece reads in order, if it reads one.
std::optional<ir::Piece> as_box(const ir::Piece& piece, const Shape& shape) {
  int64_t last = piece.offset;
  for (size_t axis = 0; axis < piece.extents.size(); ++axis) last += (piece.extents[axis] - 1) * piece.strides[axis];
  ir::Piece box = {piece.input, ir::coordinates_of(piece.offset, shape), ir::coordinates_of(last, shape),
                   ir::row_major_strides(shape), piece.offset};
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    box.extents[axis] += 1 - box.origin[axis];
    if (box.extents[axis] < 1) return std::nullopt;
  }
  return ir::walk_alike(box, piece) ? std::optional(box) : std::nullopt;
}

void fold_crop(Rewriter& rewriter, ir::Operator& op) {
  const auto* move = std::get_if<ir::Move>(&op.core);
  if (move == nullptr || move->pieces.size() != 1) return;
  const ir::Piece piece = move->pieces[0];
  if (rewriter.maker(piece.input.tensor) == nullptr || !rewriter.is_private(piece.input.tensor, op)) return;
  ir::Operator cropped = *rewriter.maker(piece.input.tensor);
  with_window(cropped, [&](auto& core) {
    const std::optional<ir::Piece> box = as_box(piece, cropped.shape);
    if (!box || box->extents.front() != cropped.shape.front() || box->extents.back() != cropped.shape.back()) return;
    core.rows.pad_before -= box->origin[kRows] * core.rows.stride;
    core.columns.pad_before -= box->origin[kColumns] * core.columns.stride;
    if (core.rows.pad_before < 0 || core.columns.pad_before < 0) return;
    if (sides_vary_along(cropped, kRows) || sides_vary_along(cropped, kColumns)) return;
    cropped.shape = box->extents;
    cropped.sources = join_sources(cropped.sources, op.sources);
    rewriter.replace(op, cropped);
  });
}

}  // namespace

void fold_padding(ir::Graph& graph) {
  Rewriter::apply(graph, [](Rewriter& rewriter, ir::Operator& op) {
    with_window(op, [&](const auto& core) { fold_padding_into(rewriter, op, core); });
    fold_crop(rewriter, op);
  });
}

}  // namespace npu::passes
