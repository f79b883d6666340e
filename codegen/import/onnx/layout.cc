#include "codegen/import/onnx/layout.h"

#include <algorithm>
#include <numeric>

#include "codegen/import/draft.h"
#include "codegen/ir/verify.h"
#include "codegen/lower/movement.h"
#include "codegen/lower/shapes.h"
#include "support/base/diagnostic.h"

namespace npu::onnx {
namespace {

// The value's shape, unless it has been reshaped since it was settled.
Shape last_settled_shape(const Value& value) { return lower::permuted(value.view.shape, inverse(value.order)); }

// Axes that follow each other both in the model and in memory, and so can be cut up in any way.
struct Run {
  int64_t extent = 1;
  int64_t position = 0;  // In memory, of its last axis.
};

// In the model's order. Axes of extent 1 do not count.
std::vector<Run> find_runs(const Value& value) {
  const Shape& stored = value.view.shape;
  std::vector<Run> runs;
  for (const int64_t position : inverse(value.order)) {
    if (stored[position] == 1) continue;
    const bool follows = !runs.empty() && runs.back().position < position &&
                         element_count({stored.begin() + runs.back().position + 1, stored.begin() + position}) == 1;
    if (!follows) runs.emplace_back();
    runs.back() = {runs.back().extent * stored[position], position};
  }
  return runs;
}

Shape axes_by_position(const Shape& positions) {
  Shape axes = natural_order(positions.size());
  std::ranges::stable_sort(axes, {}, [&](int64_t axis) { return positions[axis]; });
  return axes;
}

// The order in which `shape` describes the runs where they lie, if each of its axes falls inside one.
std::optional<Shape> order_over(std::vector<Run> runs, const Shape& shape) {
  if (runs.empty()) return natural_order(shape.size());
  Shape positions;
  auto run = runs.begin();
  for (const int64_t extent : shape) {
    if (run->extent == 1 && extent > 1) ++run;
    if (run->extent % extent != 0) return std::nullopt;
    run->extent /= extent;
    positions.push_back(run->position);
  }
  return axes_by_position(positions);
}

// For each of the value's axes, the stored ones that it joins. Nothing if the reshape has cut one.
std::optional<std::vector<Shape>> find_joined_axes(const Value& value) {
  std::vector<Shape> groups(value.rank());
  Shape missing = value.shape;
  size_t axis = 0;
  for (const int64_t position : inverse(value.order)) {
    const int64_t extent = value.view.shape[position];
    while (missing[axis] == 1 && extent > 1) ++axis;
    if (missing[axis] % extent != 0) return std::nullopt;
    missing[axis] /= extent;
    groups[axis].push_back(position);
  }
  return groups;
}

// Applies `change` to the stored elements, and to whatever runs along their axes.
template <typename Change>
void change_axes(Value& value, const Change& change) {
  value.view = change(value.view);
  if (!value.scaling) return;
  for (View* view : {&value.scaling->scale, &value.scaling->zero}) {
    if (!view->shape.empty()) *view = change(*view);
  }
}

}  // namespace

bool Value::is_settled() const { return last_settled_shape(*this) == shape; }

int Value::stored_axis(int64_t axis) const {
  return static_cast<int>(inverse(order)[lower::resolve_axis(axis, rank())]);
}

Shape Value::stored_axes(const Shape& axes) const {
  Shape stored(axes.size());
  std::ranges::transform(axes, stored.begin(), [&](int64_t axis) { return stored_axis(axis); });
  return stored;
}

Value Value::with_view(const View& stored) const {
  Value value = *this;
  value.view = stored;
  value.shape = last_settled_shape(value);
  return value;
}

bool Builder::is_constant(const Value& value) const {
  return is_constant(value.view) &&
         (!value.scaling || (is_constant(value.scaling->scale) && is_constant(value.scaling->zero)));
}

View Builder::transpose(const View& view, const Shape& permutation) {
  const Transposes::key_type key = {view.tensor, view.shape, permutation};
  if (!transposes_.contains(key)) transposes_.emplace(key, lower::transpose(*this, view, permutation));
  return transposes_.at(key);
}

void Builder::annotate(const View& view, Quantization quantization) {
  if (!tensors_[view.tensor].quantization) tensors_[view.tensor].quantization = quantization;
}

Shape axes_between(int64_t first, size_t end) {
  Shape axes(std::max<int64_t>(static_cast<int64_t>(end) - first, 0));
  std::iota(axes.begin(), axes.end(), first);
  return axes;
}

Shape channels_last(size_t rank) {
  if (rank < 3) fail("its input has {} dimensions, and so not a batch, channels and more", rank);
  Shape order = natural_order(rank);
  std::rotate(order.begin() + 1, order.begin() + 2, order.end());
  return order;
}

Shape inverse(const Shape& order) {
  Shape positions(order.size());
  for (int64_t position = 0; position < std::ssize(order); ++position) positions[order[position]] = position;
  return positions;
}

Value plain(const View& view) { return {view.shape, view, natural_order(view.shape.size())}; }

Value empty(Builder& builder, ElementType type, const Shape& shape) {
  Shape filled = shape;
  std::ranges::replace(filled, 0, 1);
  ir::verify(TensorType{type, filled});
  return {shape, builder.integer(type, 0)};
}

Value filled(Builder& builder, const View& number, const Shape& shape) {
  if (element_count(shape) == 0) return empty(builder, builder.type(number), shape);
  return plain(lower::broadcast_to(builder, lower::reshape(number, {}), shape));
}

Value settled(Builder& builder, const Value& value) {
  if (value.is_empty()) throw Unsupported("with an empty tensor");
  if (value.is_settled()) return value;
  Value result = value;
  result.order = natural_order(value.rank());
  Shape permutation = inverse(value.order);
  if (const auto groups = find_joined_axes(value)) {
    Shape positions;
    for (const Shape& group : *groups) positions.push_back(group.empty() ? 0 : group.back());
    result.order = axes_by_position(positions);
    permutation.clear();
    for (const int64_t axis : result.order) std::ranges::copy((*groups)[axis], std::back_inserter(permutation));
  }
  result.view = {builder.transpose(value.view, permutation).tensor, lower::permuted(value.shape, result.order)};
  return result;
}

Value stored_in(Builder& builder, const Value& value, const Shape& order) {
  Value result = settled(builder, value);
  const Shape permutation = lower::permuted(inverse(result.order), order);
  change_axes(result, [&](const View& view) { return builder.transpose(view, permutation); });
  result.order = order;
  return result;
}

Value with_rank(Builder& builder, const Value& value, size_t rank) {
  Value result = settled(builder, value);
  result.shape = lower::with_rank(value.shape, rank);
  const Shape added = natural_order(rank - value.rank());
  for (int64_t& axis : result.order) axis += std::ssize(added);
  result.order.insert(result.order.begin(), added.begin(), added.end());
  change_axes(result, [&](const View& view) { return View{view.tensor, lower::with_rank(view.shape, rank)}; });
  return result;
}

Value stored_like(Builder& builder, const Value& value, const Value& leader) {
  return stored_in(builder, with_rank(builder, value, leader.rank()), leader.order);
}

Value transposed(Builder& builder, const Value& value, const Shape& permutation) {
  Value result = value.is_empty() ? value : settled(builder, value);
  result.shape = lower::permuted(value.shape, permutation);
  for (int64_t& axis : result.order) axis = inverse(permutation)[axis];
  return result;
}

Value regrouped(const Value& value, const Shape& shape) {
  Value result = value;
  result.shape = lower::reshape({value.view.tensor, value.shape}, shape).shape;
  if (const std::optional<Shape> order = order_over(find_runs(value), result.shape)) {
    result.order = *order;
    result.view.shape = lower::permuted(result.shape, *order);
  }
  return result;
}

}  // namespace npu::onnx
