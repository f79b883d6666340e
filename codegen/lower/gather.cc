// Gathers of every kind come down to one list of i32 positions along one axis of a flattened input.
#include <algorithm>

#include "codegen/lower/movement.h"
#include "codegen/lower/positions.h"
#include "codegen/lower/shapes.h"
#include "codegen/lower/sums.h"
#include "support/base/diagnostic.h"

namespace npu::lower {
namespace {

// `extents` are those of the axes that the indices go along, in turn.
View to_positions(Builder& builder, const View& indices, const Shape& extents) {
  const ElementType type = builder.type(indices);
  if (is_float(type)) fail("its indices are {}", name(type));
  if (builder.is_constant(indices)) {
    expect_listable(element_count(indices.shape));
    const std::vector<int64_t> known = builder.integers(indices);
    for (size_t i = 0; i < known.size(); ++i) {
      const int64_t extent = extents[i % extents.size()];
      if (known[i] < -extent || known[i] >= extent) fail("index {} lies outside {} elements", known[i], extent);
    }
  }
  const auto resolve = [](Term wide, Term extent) {
    const Term index = convert(wide, ir::Lane::I32);
    return minimum(maximum(select(less(index, 0), index + extent, index), 0), extent - 1);
  };
  const View lengths = builder.constant("extents", {ElementType::I32, {std::ssize(extents)}}, extents);
  return builder.map("positions", ElementType::I32, resolve, reshape(indices, {-1, std::ssize(extents)}), lengths);
}

// From positions within each of `blocks` blocks of `length`, as [blocks or 1, count], to positions within them all.
View add_block_starts(Builder& builder, const View& positions, const Shape& blocks, int64_t length) {
  expect_listable(element_count(blocks));
  std::vector<int64_t> starts(element_count(blocks));
  for (int64_t i = 0; i < std::ssize(starts); ++i) starts[i] = i * length;
  return builder.map("offsets", ElementType::I32, std::plus(), positions,
                     builder.constant("starts", {ElementType::I32, blocks}, starts));
}

// `input` is [outer, length, inner].
View take(Builder& builder, const View& input, const View& positions, const Shape& shape) {
  const int64_t count = element_count(positions.shape);
  if (builder.is_constant(positions)) {
    expect_listable(count);
    return reshape(pick(builder, input, 1, builder.integers(positions)), shape);
  }
  const ir::Gather core = {input, {positions.tensor, {count}}};
  return reshape(builder.core("gathered", core, {input.shape[0], count, input.shape[2]}, builder.type(input)), shape);
}

int64_t count_batches(const View& input, const View& indices, int64_t batch_rank) {
  const bool has_axes = Interval{0, std::min(std::ssize(input.shape), std::ssize(indices.shape))}.contains(batch_rank);
  if (!has_axes || !std::equal(input.shape.begin(), input.shape.begin() + batch_rank, indices.shape.begin())) {
    fail("{} and {} do not share {} leading axes", to_string(input.shape), to_string(indices.shape), batch_rank);
  }
  return element_count({input.shape.begin(), input.shape.begin() + batch_rank});
}

}  // namespace

View gather(Builder& builder, const View& input, const View& indices, int64_t axis, int64_t batch_rank) {
  const int along = resolve_axis(axis, input.shape.size());
  const int64_t batches = count_batches(input, indices, batch_rank);
  if (batch_rank > along) fail("its axis {} is one of the batch's", along);
  Shape shape = input.shape;
  shape.insert(shape.erase(shape.begin() + along), indices.shape.begin() + batch_rank, indices.shape.end());

  const Shape parts = around_axis(input.shape, along);
  const View positions = to_positions(builder, indices, {parts[1]});
  if (batches == 1) return take(builder, {input.tensor, parts}, positions, shape);
  const View offsets =
      add_block_starts(builder, reshape(positions, {batches, 1, -1}), {batches, parts[0] / batches, 1}, parts[1]);
  return take(builder, reshape(input, {1, -1, parts[2]}), offsets, shape);
}

View gather_nd(Builder& builder, const View& input, const View& indices, int64_t batch_rank) {
  const int64_t batches = count_batches(input, indices, batch_rank);
  if (std::ssize(indices.shape) == batch_rank || batch_rank + indices.shape.back() > std::ssize(input.shape)) {
    fail("indices of {} do not fit {}", to_string(indices.shape), to_string(input.shape));
  }
  const auto rest = input.shape.begin() + batch_rank + indices.shape.back();
  const Shape extents(input.shape.begin() + batch_rank, rest);
  Shape shape(indices.shape.begin(), indices.shape.end() - 1);
  shape.insert(shape.end(), rest, input.shape.end());

  const View strides =
      builder.constant("strides", {ElementType::I32, {std::ssize(extents)}}, ir::row_major_strides(extents));
  const View terms =
      builder.map("terms", ElementType::I32, std::multiplies(), to_positions(builder, indices, extents), strides);
  const View positions = reshape(reduce(builder, terms, Shape{1}, ir::Reducer::Sum), {batches, -1});
  const int64_t length = element_count(extents);
  return take(builder, reshape(input, {1, batches * length, -1}),
              add_block_starts(builder, positions, {batches, 1}, length), shape);
}

}  // namespace npu::lower
