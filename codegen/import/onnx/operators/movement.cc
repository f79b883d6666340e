// Operators that rearrange elements. They work on the stored elements, so a quantized tensor stays in its integers.
#include "codegen/lower/movement.h"

#include <algorithm>
#include <numeric>

#include "codegen/import/onnx/operators.h"
#include "codegen/ir/verify.h"
#include "codegen/lower/positions.h"
#include "codegen/lower/shapes.h"

namespace npu::onnx {
namespace {

using lower::Range, lower::whole_ranges;

// The first input, ready to be cut up along its stored axes.
Value source_of(Node& node) { return settled(node.builder, movable(node.builder, node.input(0))); }

// From one item for each of the value's axes, to one for each of its view's.
template <typename Item>
std::vector<Item> in_stored_order(const std::vector<Item>& items, const Value& value) {
  std::vector<Item> stored;
  for (const int64_t axis : value.order) stored.push_back(items[axis]);
  return stored;
}

Value take_ranges(Node& node, const std::vector<Range>& ranges) {
  Shape shape(ranges.size());
  std::ranges::transform(ranges, shape.begin(), &Range::count);
  if (element_count(shape) == 0) return empty(node.builder, node.input_type(0), shape);
  const Value input = source_of(node);
  return input.with_view(lower::slice(node.builder, input.view, in_stored_order(ranges, input)));
}

Value transpose(Node& node) {
  const Shape axes = natural_order(node.input(0).rank());
  return transposed(node.builder, node.input(0),
                    node.has("perm") ? node.integers("perm") : Shape(axes.rbegin(), axes.rend()));
}

Value concatenate(Node& node) {
  Builder& builder = node.builder;
  std::vector<Value> inputs = node.inputs_of_one_type();
  const int axis = lower::resolve_axis(node.integer("axis"), inputs[0].rank());
  Shape shape = inputs[0].shape;
  shape[axis] = 0;
  for (const Value& input : inputs) {
    Shape others = input.shape;
    if (others.size() == shape.size()) others[axis] = shape[axis];
    if (others != shape)
      fail("{} and {} do not join along axis {}", to_string(inputs[0].shape), to_string(input.shape), axis);
    shape[axis] += input.shape[axis];
  }
  std::erase_if(inputs, std::mem_fn(&Value::is_empty));
  if (inputs.empty()) return empty(builder, node.input_type(0), shape);

  const bool keeps_coding =
      std::ranges::all_of(inputs, [&](const Value& x) { return are_coded_alike(builder, x, inputs[0]); });
  Value result = settled(builder, find_leader(builder, inputs));
  std::vector<View> views;
  for (const Value& input : inputs) {
    const Value stored = stored_like(builder, input, result);
    views.push_back(keeps_coding ? stored.view : decoded(builder, stored).view);
  }
  if (!keeps_coding) result = result.uncoded();
  return result.with_view(lower::concatenate(builder, views, result.stored_axis(axis)));
}

Value split(Node& node) {
  const Shape& shape = node.input(0).shape;
  const int axis = lower::resolve_axis(node.integer("axis", 0), shape.size());
  const auto count = static_cast<int64_t>(node.output_count());
  Shape sizes = node.list("split", 1).value_or(Shape());
  if (sizes.empty()) {
    sizes.assign(count, ceil_div(shape[axis], count));
    sizes.back() -= sizes.back() * count - shape[axis];
  }
  const auto fits = [&](int64_t size) { return Interval{0, shape[axis]}.contains(size); };
  if (std::ssize(sizes) != count || !std::ranges::all_of(sizes, fits) ||
      std::reduce(sizes.begin(), sizes.end()) != shape[axis]) {
    fail("{} elements do not split into {} for its {} outputs", shape[axis], to_string(sizes), count);
  }
  if (!node.input(0).is_empty()) node.inputs[0] = source_of(node);
  std::vector<Range> ranges = whole_ranges(node.input(0).shape);
  std::vector<Value> parts;
  for (int64_t begin = 0; const int64_t size : sizes) {
    ranges[axis] = {std::exchange(begin, begin + size), size};
    parts.push_back(take_ranges(node, ranges));
  }
  node.later_outputs.assign(parts.begin() + 1, parts.end());
  return parts[0];
}

// As in Python, the ends count from the back if negative, and may lie anywhere.
Range resolve_range(int64_t start, int64_t end, int64_t step, int64_t extent) {
  if (step == 0) fail("its step is 0");
  if (extent == 0) return {0, 0};
  const int64_t bounded_step = std::clamp(step, -extent, extent);
  const int64_t shift = step < 0 ? 1 : 0;
  const int64_t first = std::clamp<int64_t>(start < 0 ? start + extent : start, 0, extent - shift);
  const int64_t stop = std::clamp<int64_t>(end < 0 ? end + extent : end, -shift, extent - shift);
  const int64_t distance = std::max<int64_t>(step < 0 ? first - stop : stop - first, 0);
  return {first, ceil_div(distance, std::abs(bounded_step)), bounded_step};
}

Value slice(Node& node) {
  const Shape& shape = node.input(0).shape;
  const Shape starts = node.list("starts", 1).value_or(Shape());
  const Shape ends = node.list("ends", 2).value_or(Shape());
  const Shape axes = node.list("axes", 3).value_or(natural_order(starts.size()));
  const Shape steps = node.list("steps", 4).value_or(Shape(starts.size(), 1));
  if (ends.size() != starts.size() || axes.size() != starts.size() || steps.size() != starts.size()) {
    fail("its starts, ends, axes and steps differ in number");
  }
  std::vector<Range> ranges = whole_ranges(shape);
  for (size_t i = 0; i < axes.size(); ++i) {
    const int axis = lower::resolve_axis(axes[i], shape.size());
    ranges[axis] = resolve_range(starts[i], ends[i], steps[i], shape[axis]);
  }
  return take_ranges(node, ranges);
}

std::vector<lower::Margin> read_margins(Node& node) {
  const size_t rank = node.input(0).rank();
  const Shape pads = node.list("pads", 1).value_or(Shape());
  const Shape axes = node.list("axes", 3).value_or(natural_order(rank));
  if (pads.size() != 2 * axes.size()) fail("it has {} paddings for {} axes", pads.size(), axes.size());
  std::vector<lower::Margin> margins(rank);
  for (size_t i = 0; i < axes.size(); ++i)
    margins[lower::resolve_axis(axes[i], rank)] = {pads[i], pads[i + axes.size()]};
  return margins;
}

Value pad_with_constant(Node& node, const std::vector<lower::Margin>& margins) {
  Builder& builder = node.builder;
  const ElementType type = node.input_type(0);
  Value input = source_of(node);
  View fill = is_float(type) ? builder.number(node.real("value", 0)) : builder.integer(type, 0);
  if (node.has_input(2) && !node.input(2).is_empty()) fill = elements(builder, node.input(2));
  if (is_simply_quantized(builder, input) && builder.is_constant(fill) && builder.floats(fill) == std::vector{0.0F}) {
    fill = builder.integer(builder.type(input.view), builder.integers(input.scaling->zero)[0]);
  } else if (input.is_coded()) {
    input = decoded(builder, input);
  }
  return input.with_view(lower::pad(builder, input.view, in_stored_order(margins, input), fill));
}

Value pad(Node& node) {
  using enum lower::Border;
  std::vector<lower::Margin> margins = read_margins(node);
  const std::string_view mode = node.choice("mode", {"constant", "edge", "reflect", "wrap"});
  if (mode == "constant") return pad_with_constant(node, margins);

  // What negative margins take away is not mirrored or wrapped.
  std::vector<lower::Margin> cuts;
  for (lower::Margin& margin : margins) {
    cuts.push_back({std::min<int64_t>(margin.before, 0), std::min<int64_t>(margin.after, 0)});
    margin = {margin.before - cuts.back().before, margin.after - cuts.back().after};
  }
  const Value input = source_of(node);
  const View kept = lower::pad(node.builder, input.view, in_stored_order(cuts, input), Edge);
  const lower::Border border = mode == "edge" ? Edge : mode == "reflect" ? Reflect : Wrap;
  return input.with_view(lower::pad(node.builder, kept, in_stored_order(margins, input), border));
}

Value expand(Node& node) {
  const Shape shape = lower::broadcast(node.input(0).shape, node.known_integers(1, "a shape"));
  if (element_count(shape) == 0) return empty(node.builder, node.input_type(0), shape);
  const Value input = with_rank(node.builder, source_of(node), shape.size());
  return input.with_view(lower::broadcast_to(node.builder, input.view, in_stored_order(shape, input)));
}

Value tile(Node& node) {
  const Shape repeats = node.known_integers(1, "repeats");
  const Value input = source_of(node);
  if (repeats.size() != input.rank()) fail("it has {} repeats for {} axes", repeats.size(), input.rank());
  return input.with_view(lower::tile(node.builder, input.view, in_stored_order(repeats, input)));
}

Value gather(Node& node) {
  Shape shape = node.input(0).shape;
  const Shape& index_shape = node.input(1).shape;
  const int axis = lower::resolve_axis(node.integer("axis", 0), shape.size());
  shape.insert(shape.erase(shape.begin() + axis), index_shape.begin(), index_shape.end());
  if (element_count(shape) == 0) return empty(node.builder, node.input_type(0), shape);
  const Value input = source_of(node);
  const View indices = lower::reshape(elements(node.builder, node.input(1)), {-1});
  return reshaped(node.builder,
                  input.with_view(lower::gather(node.builder, input.view, indices, input.stored_axis(axis))), shape);
}

// With the axis last, each row of the indices picks from its own row of the input.
Value gather_elements(Node& node) {
  const Value& indices = node.input(1);
  if (indices.rank() != node.input(0).rank()) fail("its indices and its input differ in rank");
  const int axis = lower::resolve_axis(node.integer("axis", 0), indices.rank());
  Shape read = indices.shape;
  read[axis] = node.input(0).shape[axis];
  Shape order = natural_order(indices.rank());
  std::rotate(order.begin() + axis, order.begin() + axis + 1, order.end());
  const Value input = stored_in(node.builder, take_ranges(node, whole_ranges(read)), order);
  const View rows = decoded(node.builder, stored_in(node.builder, indices, order)).view;
  return input.with_view(lower::gather(node.builder, input.view, rows, -1, std::ssize(order) - 1));
}

Value gather_nd(Node& node) {
  Value result = stored_in(node.builder, source_of(node), natural_order(node.input(0).rank()));
  result.view =
      lower::gather_nd(node.builder, result.view, elements(node.builder, node.input(1)), node.integer("batch_dims", 0));
  result.order = natural_order(result.view.shape.size());
  return result.with_view(result.view);
}

// With the updates behind the input's slices, each slice of the result is a pick from them all.
Value scatter_nd(Node& node) {
  Builder& builder = node.builder;
  node.choice("reduction", {"none"});
  const Shape& shape = node.input(0).shape;
  const Shape& index_shape = node.input(1).shape;
  if (index_shape.empty() || !Interval{1, std::ssize(shape)}.contains(index_shape.back())) {
    fail("indices of {} do not fit {}", to_string(index_shape), to_string(shape));
  }
  const Shape indices = node.known_integers(1, "indices");
  if (indices.empty()) return node.input(0);
  const Shape extents(shape.begin(), shape.begin() + index_shape.back());
  const int64_t slices = element_count(extents);
  const View input = lower::reshape(elements(builder, node.input(0)), {slices, -1});
  const View updates =
      lower::reshape(elements(builder, node.input(2)), {std::ssize(indices) / std::ssize(extents), input.shape[1]});

  lower::expect_listable(slices);
  Shape sources = axes_between(0, slices);
  auto index = indices.begin();
  for (int64_t update = 0; update < updates.shape[0]; ++update) {
    int64_t slice = 0;
    for (const int64_t extent : extents) {
      if (*index < -extent || *index >= extent) fail("index {} lies outside {} elements", *index, extent);
      slice = slice * extent + (*index++ + extent) % extent;
    }
    sources[slice] = slices + update;
  }
  const View all = lower::concatenate(builder, std::array{input, updates}, 0);
  return plain(lower::reshape(lower::pick(builder, all, 0, sources), shape));
}

// The IR's shuffles have the blocks outside the channels. Mode CRD has them inside.
Value shuffle_blocks(Node& node) {
  Builder& builder = node.builder;
  const Value input = stored_in(builder, source_of(node), channels_last(node.input(0).rank()));
  const int64_t block = node.integer("blocksize");
  if (!Interval{1, ir::kMaxWindowExtent}.contains(block)) fail("its block size is {}", block);
  const bool has_blocks_inside = node.choice("mode", {"DCR", "CRD"}) == "CRD";
  const auto swap_channel_axes = [&](const View& image, int64_t outer, int64_t inner) {
    if (!has_blocks_inside) return image;
    const View parts = lower::reshape(image, {element_count(image.shape) / image.shape.back(), outer, inner});
    return View{builder.transpose(parts, {0, 2, 1}).tensor, image.shape};
  };
  if (node.kind == "DepthToSpace") {
    return input.with_view(lower::depth_to_space(builder, swap_channel_axes(input.view, -1, block * block), block));
  }
  return input.with_view(swap_channel_axes(lower::space_to_depth(builder, input.view, block), block * block, -1));
}

constexpr auto kOperators = std::to_array<Operator>({
    {"Concat", Types::Any, concatenate, "axis"},
    {"DepthToSpace", Types::Any, shuffle_blocks, "blocksize mode"},
    {"Expand", Types::Any, expand},
    {"Gather", Types::Any, gather, "axis", "An index that comes at run time is clamped"},
    {"GatherElements", Types::Any, gather_elements, "axis"},
    {"GatherND", Types::Any, gather_nd, "batch_dims"},
    {"Pad", Types::Any, pad, "mode pads value"},
    {"ScatterND", Types::Any, scatter_nd, "reduction", "At constant indices, with no reduction"},
    {"Slice", Types::Any, slice, "starts ends axes"},
    {"SpaceToDepth", Types::Any, shuffle_blocks, "blocksize mode"},
    {"Split", Types::Any, split, "axis split num_outputs"},
    {"Tile", Types::Any, tile},
    {"Transpose", Types::Any, transpose, "perm"},
});

}  // namespace

std::span<const Operator> movement_operators() { return kOperators; }

}  // namespace npu::onnx
