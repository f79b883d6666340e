// A piece walks a flat index. To see it through the move that made its input, that index is written as coordinates in
// the move's results. This works where each of the walk's axes steps along one coordinate, and none ever carries.
#include "codegen/ir/pieces.h"

#include <algorithm>
#include <cstdlib>

namespace npu::ir {
namespace {

// An axis of a walk, as so many places along an axis of what it reads. One that stays put has no places.
struct Step {
  size_t axis = 0;
  int64_t places = 0;
};

std::optional<Step> find_step(int64_t extent, int64_t stride, const Shape& shape) {
  if (extent == 1 || stride == 0) return Step{};
  const Shape dense = row_major_strides(shape);
  const size_t axis =
      std::ranges::find_if(dense, [&](int64_t size) { return size <= std::abs(stride); }) - dense.begin();
  if (stride % dense[axis] != 0) return std::nullopt;
  return Step{axis, stride / dense[axis]};
}

Piece without_axes(const Piece& piece) { return {.input = piece.input, .offset = piece.offset}; }

void append_axis(Piece& piece, int64_t extent, int64_t stride) {
  piece.origin.push_back(0);
  piece.extents.push_back(extent);
  piece.strides.push_back(stride);
}

void append_split(Piece& piece, int64_t extent, int64_t stride, const Shape& input) {
  const std::optional<Step> step = find_step(extent, stride, input);
  const int64_t places = step ? std::abs(step->places) : 0;
  const int64_t run = places != 0 && input[step->axis] % places == 0 ? input[step->axis] / places : extent;
  if (run >= extent || extent % run != 0) return append_axis(piece, extent, stride);
  append_split(piece, extent / run, stride * run, input);
  append_axis(piece, run, stride);
}

// A piece's walk, in the coordinates of what it reads.
struct Walk {
  Shape start;
  std::vector<Step> steps;      // For each of its own axes.
  std::vector<Interval> reach;  // For each coordinate.
};

std::optional<Walk> trace(const Piece& piece, const Shape& shape) {
  Walk walk = {coordinates_of(piece.offset, shape)};
  for (const int64_t start : walk.start) walk.reach.push_back({start, start});
  for (size_t axis = 0; axis < piece.extents.size(); ++axis) {
    const std::optional<Step> step = find_step(piece.extents[axis], piece.strides[axis], shape);
    if (!step) return std::nullopt;
    Interval& reach = walk.reach[step->axis];
    (step->places < 0 ? reach.min : reach.max) += (piece.extents[axis] - 1) * step->places;
    if (!Interval{0, shape[step->axis] - 1}.contains(reach)) return std::nullopt;
    walk.steps.push_back(*step);
  }
  return walk;
}

Interval span_of(const Piece& piece, size_t axis) {
  return {piece.origin[axis], piece.origin[axis] + piece.extents[axis] - 1};
}

bool may_meet(const Walk& walk, const Piece& source) {
  for (size_t axis = 0; axis < walk.reach.size(); ++axis) {
    const Interval span = span_of(source, axis);
    if (walk.reach[axis].max < span.min || walk.reach[axis].min > span.max) return false;
  }
  return true;
}

// Those i below `count` for which `start + i * places` lies in `span`, which the whole of them reach or pass.
Interval steps_inside(int64_t start, int64_t places, int64_t count, Interval span) {
  if (places < 0) return steps_inside(-start, -places, count, {-span.max, -span.min});
  return {ceil_div(std::max<int64_t>(span.min - start, 0), places), std::min((span.max - start) / places, count - 1)};
}

// Adds the part of `reader` that `source` fills, if there is any. It fails if that is not a box.
bool add_overlap(const Piece& reader, const Walk& walk, const Piece& source, std::vector<Piece>& pieces) {
  Piece part = {source.input, reader.origin, reader.extents, Shape(reader.extents.size()), source.offset};
  Shape start = walk.start;
  for (size_t axis = 0; axis < start.size(); ++axis) {
    if (span_of(source, axis).contains(walk.reach[axis])) continue;
    const auto drives = [&](const Step& step) { return step.axis == axis && step.places != 0; };
    if (std::ranges::count_if(walk.steps, drives) > 1) return false;
    const size_t driver = std::ranges::find_if(walk.steps, drives) - walk.steps.begin();
    const int64_t places = walk.steps[driver].places;
    const Interval kept = steps_inside(start[axis], places, reader.extents[driver], span_of(source, axis));
    if (kept.min > kept.max) return true;
    part.origin[driver] += kept.min;
    part.extents[driver] = kept.max - kept.min + 1;
    start[axis] += kept.min * places;
  }
  for (size_t axis = 0; axis < start.size(); ++axis) {
    part.offset += (start[axis] - source.origin[axis]) * source.strides[axis];
  }
  for (size_t axis = 0; axis < part.strides.size(); ++axis) {
    if (part.extents[axis] > 1) part.strides[axis] = walk.steps[axis].places * source.strides[walk.steps[axis].axis];
  }
  pieces.push_back(std::move(part));
  return true;
}

}  // namespace

Piece all_of(const View& input) {
  return {input, Shape(input.shape.size()), input.shape, row_major_strides(input.shape)};
}

Piece repeat_to(const View& input, const Shape& shape) {
  Piece piece = all_of(input);
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    if (piece.extents[axis] == 1) piece.strides[axis] = 0;
  }
  piece.extents = shape;
  return piece;
}

bool keeps_order(const Piece& piece) { return walk_alike(piece, all_of(piece.input)); }

Piece coalesce(const Piece& piece) {
  Piece result = without_axes(piece);
  for (size_t axis = 0; axis < piece.extents.size(); ++axis) {
    const int64_t extent = piece.extents[axis];
    const int64_t stride = piece.strides[axis];
    if (extent == 1) continue;
    if (result.extents.empty() || result.strides.back() != extent * stride) append_axis(result, 1, 0);
    result.extents.back() *= extent;
    result.strides.back() = stride;
  }
  if (result.extents.empty()) append_axis(result, 1, 1);
  return result;
}

bool walk_alike(const Piece& a, const Piece& b) {
  const Piece first = coalesce(a);
  const Piece second = coalesce(b);
  return first.offset == second.offset && first.extents == second.extents && first.strides == second.strides;
}

Piece split_along(const Piece& piece, const Shape& input) {
  Piece result = without_axes(piece);
  for (size_t axis = 0; axis < piece.extents.size(); ++axis) {
    append_split(result, piece.extents[axis], piece.strides[axis], input);
  }
  return result;
}

Shape coordinates_of(int64_t index, const Shape& shape) {
  Shape coordinates(shape.size());
  for (size_t axis = shape.size(); axis-- > 0; index /= shape[axis]) coordinates[axis] = index % shape[axis];
  return coordinates;
}

Arrangement arrange(const Piece& only) {
  const Piece piece = coalesce(only);
  return {piece.extents, {piece}};
}

std::optional<Arrangement> arrangement_of(const Operator& op) {
  const auto* move = std::get_if<Move>(&op.core);
  if (move == nullptr) return std::nullopt;
  return move->pieces.size() == 1 ? arrange(move->pieces[0]) : Arrangement{op.shape, move->pieces};
}

std::optional<std::vector<Piece>> read_through(const Piece& reader, const Arrangement& move) {
  const std::optional<Walk> walk = trace(reader, move.shape);
  if (!walk) return std::nullopt;
  std::vector<Piece> pieces;
  for (const Piece& source : move.pieces) {
    if (may_meet(*walk, source) && !add_overlap(reader, *walk, source, pieces)) return std::nullopt;
  }
  return pieces;
}

}  // namespace npu::ir
