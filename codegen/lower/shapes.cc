#include "codegen/lower/shapes.h"

#include <algorithm>
#include <numeric>

#include "support/base/diagnostic.h"

namespace npu::lower {

int resolve_axis(int64_t axis, size_t rank) {
  const auto count = static_cast<int64_t>(rank);
  if (axis < -count || axis >= count) fail("there is no axis {} in {} dimensions", axis, rank);
  return static_cast<int>(axis < 0 ? axis + count : axis);
}

Shape with_rank(Shape shape, size_t rank) {
  if (shape.size() > rank) fail("{} has more than {} dimensions", to_string(shape), rank);
  shape.insert(shape.begin(), rank - shape.size(), 1);
  return shape;
}

Shape broadcast(const Shape& a, const Shape& b) {
  const size_t rank = std::max(a.size(), b.size());
  Shape shape = with_rank(a, rank);
  const Shape other = with_rank(b, rank);
  for (size_t axis = 0; axis < rank; ++axis) {
    if (shape[axis] == 1) shape[axis] = other[axis];
    if (other[axis] != 1 && other[axis] != shape[axis]) fail("{} and {} do not broadcast", to_string(a), to_string(b));
  }
  return shape;
}

Shape around_axis(const Shape& shape, int axis) {
  const auto at = shape.begin() + axis;
  return {element_count({shape.begin(), at}), *at, element_count({at + 1, shape.end()})};
}

Shape permuted(const Shape& shape, std::span<const int64_t> permutation) {
  Shape axes(shape.size());
  std::iota(axes.begin(), axes.end(), 0);
  if (axes.size() != permutation.size() || !std::ranges::is_permutation(axes, permutation)) {
    fail("{} is no order of {} axes", to_string(Shape(permutation.begin(), permutation.end())), shape.size());
  }
  Shape result(shape.size());
  std::ranges::transform(permutation, result.begin(), [&](int64_t axis) { return shape[axis]; });
  return result;
}

Shape without_axes(Shape shape, std::span<const int64_t> axes) {
  constexpr int64_t kDropped = -1;
  for (const int64_t axis : axes) shape[resolve_axis(axis, shape.size())] = kDropped;
  std::erase(shape, kDropped);
  return shape;
}

Shape squeezed(Shape shape, std::span<const int64_t> axes) {
  for (const int64_t axis : axes) {
    if (shape[resolve_axis(axis, shape.size())] != 1)
      fail("axis {} of {} cannot be squeezed out", axis, to_string(shape));
  }
  if (axes.empty()) std::erase(shape, 1);
  return without_axes(std::move(shape), axes);
}

ir::View with_new_axis(ir::View view, int64_t axis) {
  view.shape.insert(view.shape.begin() + resolve_axis(axis, view.shape.size() + 1), 1);
  return view;
}

void expect_image(const Shape& shape) {
  if (shape.size() != 4) fail("its input is {}, not [batch, height, width, channels]", to_string(shape));
}

ir::View reshape(const ir::View& view, Shape shape) {
  const Shape asked = shape;
  const auto open = std::ranges::find(shape, -1);
  if (open != shape.end()) *open = 1;
  const bool is_shape =
      shape.size() <= kMaxRank && std::ranges::all_of(shape, [](int64_t extent) { return extent > 0; });
  if (is_shape && open != shape.end()) *open = element_count(view.shape) / element_count(shape);
  if (!is_shape || element_count(shape) != element_count(view.shape)) {
    fail("{} cannot be reshaped to {}", to_string(view.shape), to_string(asked));
  }
  return {view.tensor, std::move(shape)};
}

}  // namespace npu::lower
