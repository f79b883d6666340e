// Operators that make constants, ask for shapes or change them. None leaves work for run time.
#include "codegen/lower/shapes.h"

#include <algorithm>
#include <cmath>

#include "codegen/import/onnx/operators.h"

namespace npu::onnx {
namespace {

constexpr int64_t kMaxRangeLength = int64_t{1} << 22;

Value vector_of(Builder& builder, ElementType type, std::span<const ir::Value> values) {
  if (values.empty()) return empty(builder, type, {0});
  return plain(builder.constant("values", {type, {std::ssize(values)}}, values));
}

Value constant_node(Node& node) {
  Builder& builder = node.builder;
  if (node.has("value_float")) return plain(builder.number(node.real("value_float", 0)));
  if (node.has("value_int")) return plain(builder.integer(ElementType::I64, node.integer("value_int")));
  if (node.has("value_ints")) return vector_of(builder, ElementType::I64, node.integers("value_ints"));
  if (!node.has("value_floats")) return node.tensor(node.has("sparse_value") ? "sparse_value" : "value");
  std::vector<ir::Value> values;
  std::ranges::transform(node.reals("value_floats"), std::back_inserter(values), ir::from_float);
  return vector_of(builder, ElementType::F32, values);
}

Value constant_of_shape(Node& node) {
  const View number = node.has("value") ? elements(node.builder, node.tensor("value")) : node.builder.number(0);
  return filled(node.builder, number, node.known_integers(0, "a shape"));
}

Value shape(Node& node) {
  const Shape& extents = node.input(0).shape;
  const int64_t rank = std::ssize(extents);
  const auto resolve = [&](int64_t axis) { return std::clamp<int64_t>(axis < 0 ? axis + rank : axis, 0, rank); };
  const int64_t start = resolve(node.integer("start", 0));
  const int64_t end = std::max(start, resolve(node.integer("end", rank)));
  return vector_of(node.builder, ElementType::I64, std::span(extents).subspan(start, end - start));
}

Value size(Node& node) { return plain(node.builder.integer(ElementType::I64, element_count(node.input(0).shape))); }

Value range(Node& node) {
  const ElementType type = node.builder.type(node.operands(3)[0]);
  const auto number = [&](size_t index) -> long double {
    if (element_count(node.input(index).shape) != 1) fail("its input {} is not one number", index);
    if (is_float(type)) return node.known_floats(index, "a bound")[0];
    return static_cast<long double>(node.known_integers(index, "a bound")[0]);
  };
  const long double start = number(0);
  const long double step = number(2);
  const long double steps = (number(1) - start) / step;
  const long double count = std::ceil(is_float(type) ? static_cast<float>(steps) : steps);
  if (step == 0 || !(count <= kMaxRangeLength)) fail("its range has no end, or more than {} numbers", kMaxRangeLength);
  std::vector<ir::Value> values;
  for (int i = 0; i < count; ++i) {
    const long double value = start + i * step;
    values.push_back(is_float(type) ? ir::from_float(static_cast<float>(value)) : static_cast<int64_t>(value));
  }
  return vector_of(node.builder, type, values);
}

Value reshape(Node& node) {
  const Value& input = node.input(0);
  if (!node.builder.is_constant(node.input(1))) {
    if (const std::optional<Shape> declared = node.shape_required_of(1))
      return reshaped(node.builder, input, *declared);
  }
  Shape extents = node.known_integers(1, "a shape");
  for (size_t axis = 0; axis < std::min(extents.size(), input.rank()); ++axis) {
    if (extents[axis] == 0 && !node.flag("allowzero")) extents[axis] = input.shape[axis];
  }
  if (input.is_empty()) std::ranges::replace(extents, -1, 0);
  return reshaped(node.builder, input, extents);
}

Value flatten(Node& node) {
  const Shape& extents = node.input(0).shape;
  const int64_t axis = node.integer("axis", 1);
  const auto middle =
      extents.begin() + (axis == std::ssize(extents) ? axis : lower::resolve_axis(axis, extents.size()));
  return reshaped(node.builder, node.input(0),
                  {element_count({extents.begin(), middle}), element_count({middle, extents.end()})});
}

Value squeeze(Node& node) {
  const Shape axes = node.list("axes", 1).value_or(Shape());
  return reshaped(node.builder, node.input(0), lower::squeezed(node.input(0).shape, axes));
}

Value unsqueeze(Node& node) {
  constexpr int64_t kKept = -1;
  const Value& input = node.input(0);
  const Shape axes = node.list("axes", 1).value_or(Shape());
  Shape extents(input.rank() + axes.size(), kKept);
  for (const int64_t axis : axes) {
    if (std::exchange(extents[lower::resolve_axis(axis, extents.size())], 1) != kKept)
      fail("it adds axis {} twice", axis);
  }
  for (const int64_t extent : input.shape) *std::ranges::find(extents, kKept) = extent;
  return reshaped(node.builder, input, extents);
}

Value identity(Node& node) { return node.input(0); }

// The importer has lowered the chosen branch by now, whose results are the inputs.
Value pass_on_branch(Node& node) {
  for (size_t index = 1; index < node.inputs.size(); ++index) node.later_outputs.push_back(node.input(index));
  return node.input(0);
}

Value dropout(Node& node) {
  const bool trains = node.has_input(2) && node.known_integers(2, "a mode") != Shape{0};
  if (trains && (!node.has_input(1) || node.known_floats(1, "a ratio") != std::vector{0.0F}))
    throw Unsupported("in training");
  if (node.output_count() > 1) {
    const View kept = node.opset < 10 ? node.builder.number(1) : node.builder.integer(ElementType::U8, 1);
    node.later_outputs.push_back(filled(node.builder, kept, node.input(0).shape));
  }
  return node.input(0);
}

constexpr auto kOperators = std::to_array<Operator>({
    {"Constant", Types::Any, constant_node, "value sparse_value value_float value_floats value_int value_ints"},
    {"ConstantOfShape", Types::Any, constant_of_shape, "value"},
    {"Dropout", Types::Floats, dropout, "ratio seed", "Not in training"},
    {"Flatten", Types::Any, flatten, "axis"},
    {"Identity", Types::Any, identity},
    {"If", Types::Any, pass_on_branch, "else_branch then_branch",
     "On a condition that depends on shapes and constants alone"},
    {"Range", Types::Any, range, "stash_type", "Of constants"},
    {"Reshape", Types::Any, reshape, "allowzero"},
    {"Shape", Types::Any, shape, "start end"},
    {"Size", Types::Any, size},
    {"Squeeze", Types::Any, squeeze, "axes"},
    {"Unsqueeze", Types::Any, unsqueeze, "axes"},
});

}  // namespace

std::span<const Operator> shape_operators() { return kOperators; }

}  // namespace npu::onnx
