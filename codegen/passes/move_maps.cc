// A map of one tensor gives the same elements before a move as after it. Its constants are rearranged to match.
//
//   map(move(x))  ->  move(map(x))     if the map then joins what makes x, has fewer elements, or narrows what moves
//   move(map(x))  ->  map(move(x))     if the move then joins the one that makes x, or the same gains lie this way
#include <algorithm>
#include <numeric>

#include "codegen/passes/optimize.h"
#include "codegen/passes/rewriter.h"

namespace npu::passes {
namespace {

constexpr size_t kMaxCopiesOfAMap = 16;

// A map's one side input that is not constant, if that has an element for each result.
std::optional<size_t> find_operand(const ir::Graph& graph, const ir::Operator& op) {
  const auto varies = [&](const ir::View& side) { return !graph[side.tensor].constant; };
  if (!std::holds_alternative<ir::Map>(op.core) || std::ranges::count_if(op.sides, varies) != 1) return std::nullopt;
  const size_t index = std::ranges::find_if(op.sides, varies) - op.sides.begin();
  return op.sides[index].shape == op.shape ? std::optional(index) : std::nullopt;
}

bool reads_broadcast_constant(const ir::Node& node, size_t operand) {
  return node.opcode == ir::Opcode::Side && static_cast<size_t>(node.value) != operand;
}

// The elements of a side input that go with the results that `picked` walks, without the axes along which they repeat.
std::optional<ir::Piece> pick_side(const ir::View& side, const Shape& results, const ir::Piece& picked) {
  auto pieces = ir::read_through(picked, ir::arrange(ir::repeat_to(side, results)));
  if (!pieces) return std::nullopt;
  ir::Piece& piece = pieces->front();
  for (size_t axis = 0; axis < piece.extents.size(); ++axis) {
    if (piece.strides[axis] == 0) piece.extents[axis] = 1;
  }
  return piece;
}

// The map over only those of its results that `picked` walks. The caller gives it its operand.
std::optional<ir::Operator> remap(Rewriter& rewriter, const ir::Operator& map, size_t operand, const ir::Piece& walk) {
  const ir::Piece picked = ir::split_along(ir::coalesce(walk), map.shape);
  if (picked.extents.size() > kMaxRank) return std::nullopt;
  ir::Operator result = map;
  result.shape = result.sides[operand].shape = picked.extents;
  for (ir::Node& node : result.expression.nodes) {
    if (!reads_broadcast_constant(node, operand)) continue;
    const ir::View& side = map.sides[node.value];
    const std::optional<ir::Piece> piece = pick_side(side, map.shape, picked);
    if (!piece) return std::nullopt;
    const ElementType type = rewriter.type(side.tensor);
    node.value = std::ssize(result.sides);  // A table may share the old one.
    result.sides.push_back(rewriter.add(make_move({}, {piece->extents, {*piece}}, type), type, side.tensor, "moved"));
  }
  return result;
}

// Where in a move's results each element of the piece's input goes, in the input's order; if each goes to one place.
std::optional<ir::Piece> invert(const ir::Piece& piece, const Shape& results) {
  std::vector<size_t> order(results.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(), [&](size_t axis) { return piece.strides[axis]; });
  const Shape dense = ir::row_major_strides(results);
  ir::Piece sorted = piece;
  ir::Piece inverse = {.origin = Shape(order.size())};
  for (size_t i = 0; i < order.size(); ++i) {
    inverse.extents.push_back(sorted.extents[i] = piece.extents[order[i]]);
    sorted.strides[i] = piece.strides[order[i]];
    inverse.strides.push_back(dense[order[i]]);
    inverse.offset += piece.origin[i] * dense[i];
  }
  return ir::keeps_order(sorted) ? std::optional(inverse) : std::nullopt;
}

// The map over all of the piece's input.
std::optional<ir::Operator> map_input(Rewriter& rewriter, const ir::Operator& map, size_t operand,
                                      const ir::Piece& piece, const Shape& results) {
  const auto needs_moving = [&](const ir::Node& node) { return reads_broadcast_constant(node, operand); };
  std::optional<ir::Operator> result = map;
  if (std::ranges::none_of(map.expression.nodes, needs_moving)) {
    result->shape = piece.input.shape.empty() ? Shape{1} : piece.input.shape;
  } else {
    const std::optional<ir::Piece> inverse = invert(piece, results);
    result = inverse ? remap(rewriter, map, operand, *inverse) : std::nullopt;
  }
  if (result) result->sides[operand] = {piece.input.tensor, result->shape};
  return result;
}

bool gains_by_going_first(const Rewriter& rewriter, const ir::Operator& map, const ir::Operator& move) {
  int64_t elements = 0;
  bool joins_every_maker = true;
  for (const ir::View* input : move.reads()) {
    if (rewriter.graph()[input->tensor].constant) continue;
    const ir::Operator* maker = rewriter.maker(input->tensor);
    elements += element_count(input->shape);
    joins_every_maker &= maker != nullptr && !maker->only_copies() && rewriter.is_private(input->tensor, move);
  }
  const int64_t growth = byte_size(rewriter.type(map.output)) - byte_size(rewriter.type(move.output));
  const int64_t results = element_count(map.shape);
  return growth <= 0 && elements <= results && (joins_every_maker || growth < 0 || 2 * elements <= results);
}

void hoist(Rewriter& rewriter, ir::Operator& map, size_t operand) {
  const ir::TensorId between = map.sides[operand].tensor;
  std::optional<ir::Arrangement> move = rewriter.arrangement(between);
  if (!move || move->pieces.size() > kMaxCopiesOfAMap || !rewriter.is_private(between, map)) return;
  if (!gains_by_going_first(rewriter, map, *rewriter.maker(between))) return;

  std::vector<ir::Operator> maps;
  for (const ir::Piece& piece : move->pieces) {
    std::optional<ir::Operator> each = map_input(rewriter, map, operand, piece, move->shape);
    if (!each) return;
    maps.push_back(std::move(*each));
  }
  const ElementType type = rewriter.type(map.output);
  for (size_t i = 0; i < maps.size(); ++i) {
    move->pieces[i].input.tensor =
        rewriter.add(std::move(maps[i]), type, map.output, "part" + std::to_string(i)).tensor;
  }
  rewriter.replace(map, make_move(rewriter.maker(between)->sources, std::move(*move), type));
}

bool gains_by_going_last(const Rewriter& rewriter, const ir::Operator& map, ir::TensorId operand, int64_t moved) {
  const int64_t results = element_count(map.shape);
  const int64_t growth = byte_size(rewriter.type(map.output)) - byte_size(rewriter.type(operand));
  const bool joins_a_move = rewriter.arrangement(operand) && rewriter.is_private(operand, map);
  return moved <= results && (joins_a_move || growth > 0 || (growth == 0 && moved < results) || 4 * moved <= results);
}

void sink(Rewriter& rewriter, ir::Operator& op, ir::Piece piece) {
  const ir::Operator* map = rewriter.maker(piece.input.tensor);
  const std::optional<size_t> operand = map == nullptr ? std::nullopt : find_operand(rewriter.graph(), *map);
  if (!operand || !rewriter.is_private(piece.input.tensor, op)) return;
  const ir::TensorId input = map->sides[*operand].tensor;
  if (!gains_by_going_last(rewriter, *map, input, element_count(op.shape))) return;
  std::optional<ir::Operator> later = remap(rewriter, *map, *operand, piece);
  if (!later) return;

  piece.input.tensor = input;
  const ElementType type = rewriter.type(input);
  later->sides[*operand].tensor =
      rewriter.add(make_move(op.sources, {op.shape, {piece}}, type), type, op.output, "moved").tensor;
  rewriter.replace(op, std::move(*later));
}

}  // namespace

void move_maps(ir::Graph& graph) {
  Rewriter::apply(graph, [](Rewriter& rewriter, ir::Operator& op) {
    const auto* move = std::get_if<ir::Move>(&op.core);
    if (move != nullptr && move->pieces.size() == 1) return sink(rewriter, op, move->pieces[0]);
    if (const std::optional<size_t> operand = find_operand(rewriter.graph(), op)) hoist(rewriter, op, *operand);
  });
}

}  // namespace npu::passes
