// Each of these is one move, or none where the elements stay in their order.
#include "codegen/lower/movement.h"

#include <algorithm>
#include <numeric>

#include "codegen/ir/pieces.h"
#include "codegen/ir/verify.h"
#include "codegen/lower/positions.h"
#include "codegen/lower/shapes.h"
#include "support/base/diagnostic.h"

namespace npu::lower {
namespace {

View assemble(Builder& builder, std::vector<ir::Piece> pieces, const Shape& shape) {
  const View input = pieces.front().input;
  ir::verify(TensorType{builder.type(input), shape});
  if (pieces.size() == 1 && ir::keeps_order(pieces.front())) return {input.tensor, shape};
  return builder.core("moved", ir::Move{std::move(pieces)}, shape, builder.type(input));
}

View move(Builder& builder, const ir::Piece& piece) { return assemble(builder, {piece}, piece.extents); }

void expect_one_for_each_axis(std::string_view what, size_t count, const Shape& shape) {
  if (count != shape.size()) fail("it has {} {} for the {} axes of {}", count, what, shape.size(), to_string(shape));
}

// Keeps `range` of an axis.
void narrow(ir::Piece& piece, size_t axis, const Range& range) {
  const int64_t extent = piece.extents[axis];
  const int64_t step = range.count > 1 ? range.step : 1;
  const Interval inside = {0, extent - 1};
  if (!Interval{1, kMaxTensorBytes}.contains(range.count) || !Interval{-extent, extent}.contains(step) ||
      !inside.contains(range.begin) || !inside.contains(range.begin + (range.count - 1) * step)) {
    fail("axis {} has {} elements, and so not {} from {} in steps of {}", axis, extent, range.count, range.begin, step);
  }
  piece.offset += range.begin * piece.strides[axis];
  piece.strides[axis] *= step;
  piece.extents[axis] = range.count;
}

// Splits positions into as few ranges as a scan from the left finds.
std::vector<Range> find_ranges(std::span<const int64_t> positions) {
  std::vector<Range> ranges;
  for (const int64_t position : positions) {
    if (!ranges.empty() && ranges.back().count == 1) ranges.back().step = position - ranges.back().begin;
    if (!ranges.empty() && position == ranges.back().begin + ranges.back().count * ranges.back().step) {
      ++ranges.back().count;
    } else {
      ranges.push_back({position});
    }
  }
  return ranges;
}

int64_t padded_extent(int64_t extent, const Margin& margin) {
  const Interval sane = {-kMaxTensorBytes, kMaxTensorBytes};
  if (!sane.contains(margin.before) || !sane.contains(margin.after) || extent + margin.before + margin.after < 1) {
    fail("{} elements cannot be padded by {} and {}", extent, margin.before, margin.after);
  }
  return extent + margin.before + margin.after;
}

Shape padded_shape(const Builder& builder, const View& input, std::span<const Margin> margins) {
  expect_one_for_each_axis("paddings", margins.size(), input.shape);
  Shape shape(margins.size());
  std::ranges::transform(input.shape, margins, shape.begin(), padded_extent);
  ir::verify(TensorType{builder.type(input), shape});
  return shape;
}

// The element that stands at `position`, which may lie outside.
int64_t fold_into(int64_t position, int64_t extent, Border border) {
  if (border == Border::Edge || extent == 1) return std::clamp<int64_t>(position, 0, extent - 1);
  const int64_t period = border == Border::Wrap ? extent : border == Border::Reflect ? 2 * extent - 2 : 2 * extent;
  const int64_t phase = (position % period + period) % period;
  return phase < extent ? phase : period - phase - (border == Border::Symmetric ? 1 : 0);
}

// Views the input as `split`, reorders those axes, and joins them into `shape`.
View shuffle(Builder& builder, const View& input, const Shape& split, const Shape& order, const Shape& shape) {
  return reshape(transpose(builder, reshape(input, split), order), shape);
}

void expect_blocks(const Shape& shape, const Shape& blocks) {
  const auto is_sane = [](int64_t block) { return Interval{1, ir::kMaxWindowExtent}.contains(block); };
  if (shape.size() <= blocks.size() || blocks.size() > 3 || !std::ranges::all_of(blocks, is_sane)) {
    fail("{} cannot be cut into blocks of {}", to_string(shape), to_string(blocks));
  }
}

}  // namespace

View transpose(Builder& builder, const View& input, std::span<const int64_t> permutation) {
  ir::Piece piece = ir::all_of(input);
  piece.extents = permuted(piece.extents, permutation);
  piece.strides = permuted(piece.strides, permutation);
  return move(builder, piece);
}

std::vector<Range> whole_ranges(const Shape& shape) {
  std::vector<Range> ranges;
  for (const int64_t extent : shape) ranges.push_back({0, extent});
  return ranges;
}

View slice(Builder& builder, const View& input, std::span<const Range> ranges) {
  expect_one_for_each_axis("ranges", ranges.size(), input.shape);
  ir::Piece piece = ir::all_of(input);
  for (size_t axis = 0; axis < ranges.size(); ++axis) narrow(piece, axis, ranges[axis]);
  return move(builder, piece);
}

View slice(Builder& builder, const View& input, int64_t axis, Range range) {
  ir::Piece piece = ir::all_of(input);
  narrow(piece, resolve_axis(axis, input.shape.size()), range);
  return move(builder, piece);
}

View concatenate(Builder& builder, std::span<const View> inputs, int64_t axis) {
  if (inputs.empty()) fail("there is nothing to concatenate");
  Shape shape = inputs[0].shape;
  const int along = resolve_axis(axis, shape.size());
  int64_t length = 0;
  std::vector<ir::Piece> pieces;
  for (const View& input : inputs) {
    if (input.shape.size() == shape.size()) shape[along] = input.shape[along];
    if (input.shape != shape) {
      fail("{} and {} do not join along axis {}", to_string(inputs[0].shape), to_string(input.shape), along);
    }
    pieces.emplace_back(ir::all_of(input)).origin[along] = length;
    length += input.shape[along];
  }
  shape[along] = length;
  return assemble(builder, std::move(pieces), shape);
}

View broadcast_to(Builder& builder, const View& input, const Shape& shape) {
  if (broadcast(input.shape, shape) != shape)
    fail("{} does not broadcast to {}", to_string(input.shape), to_string(shape));
  return move(builder, ir::repeat_to({input.tensor, with_rank(input.shape, shape.size())}, shape));
}

View tile(Builder& builder, const View& input, const Shape& repeats) {
  expect_one_for_each_axis("repeats", repeats.size(), input.shape);
  View result = input;
  for (size_t axis = repeats.size(); axis-- > 0;) {
    const Shape parts = around_axis(result.shape, static_cast<int>(axis));
    const int64_t run = parts[1] * parts[2];
    result.tensor = broadcast_to(builder, {result.tensor, {parts[0], 1, run}}, {parts[0], repeats[axis], run}).tensor;
    result.shape[axis] *= repeats[axis];
  }
  return result;
}

// The margins of each axis span the earlier axes' insides alone, and the later axes whole.
View pad(Builder& builder, const View& input, std::span<const Margin> margins, const View& fill) {
  const Shape shape = padded_shape(builder, input, margins);
  if (element_count(fill.shape) != 1) fail("its padding value is {}, not one number", to_string(fill.shape));
  ir::Piece inside = ir::all_of(input);
  ir::Piece rest = {fill, Shape(shape.size()), shape, Shape(shape.size())};
  std::vector<ir::Piece> pieces;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    const int64_t begin = std::max<int64_t>(margins[axis].before, 0);
    const int64_t end = shape[axis] - std::max<int64_t>(margins[axis].after, 0);
    if (begin >= end) return broadcast_to(builder, {fill.tensor, {}}, shape);
    const auto take = [&](int64_t from, int64_t to) {
      rest.origin[axis] = from;
      rest.extents[axis] = to - from;
      return rest;
    };
    if (begin > 0) pieces.push_back(take(0, begin));
    if (end < shape[axis]) pieces.push_back(take(end, shape[axis]));
    inside.origin = take(begin, end).origin;
    narrow(inside, axis, {begin - margins[axis].before, end - begin});
  }
  pieces.insert(pieces.begin(), inside);
  return assemble(builder, std::move(pieces), shape);
}

View pad(Builder& builder, const View& input, std::span<const Margin> margins, Border border) {
  const Shape shape = padded_shape(builder, input, margins);
  View result = input;
  for (int axis = 0; axis < std::ssize(shape); ++axis) {
    if (margins[axis].before == 0 && margins[axis].after == 0) continue;
    expect_listable(shape[axis]);
    std::vector<int64_t> positions(shape[axis]);
    for (int64_t i = 0; i < shape[axis]; ++i)
      positions[i] = fold_into(i - margins[axis].before, input.shape[axis], border);
    result = pick(builder, result, axis, positions);
  }
  return result;
}

View pick(Builder& builder, const View& input, int64_t axis, std::span<const int64_t> positions) {
  constexpr size_t kMaxRanges = 8;  // Past this, a list of indices is the shorter description.
  const int along = resolve_axis(axis, input.shape.size());
  Shape shape = input.shape;
  shape[along] = std::ssize(positions);
  ir::verify(TensorType{builder.type(input), shape});
  for (const int64_t position : positions) {
    if (position < 0 || position >= input.shape[along])
      fail("index {} lies outside {} elements", position, input.shape[along]);
  }
  const Shape parts = around_axis(input.shape, along);

  // Enlarging by a whole factor takes each position so many times over.
  const int64_t times =
      std::ranges::find_if(positions, [&](int64_t at) { return at != positions[0]; }) - positions.begin();
  bool enlarges = times > 1 && shape[along] == times * parts[1];
  for (int64_t i = 0; enlarges && i < shape[along]; ++i) enlarges = positions[i] == i / times;
  if (enlarges) {
    const View rows = {input.tensor, {parts[0] * parts[1], 1, parts[2]}};
    return {broadcast_to(builder, rows, {rows.shape[0], times, parts[2]}).tensor, shape};
  }

  const std::vector<Range> ranges = find_ranges(positions);
  if (ranges.size() > kMaxRanges) {
    const ir::Gather core = {{input.tensor, parts},
                             builder.constant("positions", {ElementType::I32, {shape[along]}}, positions)};
    return {builder.core("picked", core, {parts[0], shape[along], parts[2]}, builder.type(input)).tensor, shape};
  }
  std::vector<ir::Piece> pieces;
  int64_t origin = 0;
  for (const Range& range : ranges) {
    narrow(pieces.emplace_back(ir::all_of(input)), along, range);
    pieces.back().origin[along] = std::exchange(origin, origin + range.count);
  }
  return assemble(builder, std::move(pieces), shape);
}

View depth_to_space(Builder& builder, const View& image, int64_t block) {
  const Shape& s = image.shape;
  expect_image(s);
  expect_blocks(s, {block, block});
  return shuffle(builder, image, {s[0], s[1], s[2], block, block, -1}, {0, 1, 3, 2, 4, 5},
                 {s[0], s[1] * block, s[2] * block, -1});
}

View space_to_depth(Builder& builder, const View& image, int64_t block) {
  const Shape& s = image.shape;
  expect_image(s);
  expect_blocks(s, {block, block});
  return shuffle(builder, image, {s[0], s[1] / block, block, s[2] / block, block, s[3]}, {0, 1, 3, 2, 4, 5},
                 {s[0], s[1] / block, s[2] / block, -1});
}

// [batch, x, block x, y, block y, rest] becomes [block x, block y, batch, x, y, rest].
View space_to_batch(Builder& builder, const View& input, const Shape& blocks) {
  expect_blocks(input.shape, blocks);
  const int64_t count = std::ssize(blocks);
  Shape shape = input.shape;
  Shape split = {shape[0]};
  Shape order(2 * count + 2);
  for (int64_t i = 0; i < count; ++i) {
    shape[0] *= blocks[i];
    shape[i + 1] /= blocks[i];
    split.insert(split.end(), {shape[i + 1], blocks[i]});
    order[i] = 2 * i + 2;
    order[count + 1 + i] = 2 * i + 1;
  }
  split.push_back(element_count({shape.begin() + count + 1, shape.end()}));
  order.back() = 2 * count + 1;
  return shuffle(builder, input, split, order, shape);
}

View batch_to_space(Builder& builder, const View& input, const Shape& blocks) {
  expect_blocks(input.shape, blocks);
  const int64_t count = std::ssize(blocks);
  Shape shape = input.shape;
  shape[0] /= element_count(blocks);
  Shape split = blocks;
  split.push_back(shape[0]);
  Shape order = {count};
  for (int64_t i = 0; i < count; ++i) {
    split.push_back(shape[i + 1]);
    shape[i + 1] *= blocks[i];
    order.insert(order.end(), {count + 1 + i, i});
  }
  split.push_back(element_count({shape.begin() + count + 1, shape.end()}));
  order.push_back(2 * count + 1);
  return shuffle(builder, input, split, order, shape);
}

}  // namespace npu::lower
