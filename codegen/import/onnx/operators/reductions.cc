#include "codegen/import/onnx/operators/reductions.h"

#include <algorithm>

#include "codegen/import/onnx/operators.h"
#include "codegen/lower/movement.h"
#include "codegen/lower/real.h"
#include "codegen/lower/shapes.h"
#include "codegen/lower/sums.h"

namespace npu::onnx {
namespace {

using ir::Reducer;

Shape reduced_shape(Shape shape, const Shape& axes) {
  for (const int64_t axis : axes) shape[lower::resolve_axis(axis, shape.size())] = 1;
  return shape;
}

Value total(Builder& builder, const Value& value, const Shape& axes, bool averages) {
  const Shape shape = reduced_shape(value.shape, axes);
  const int64_t terms = element_count(value.shape) / std::max<int64_t>(element_count(shape), 1);
  const Value input = summable(builder, value, terms);
  const View sums = lower::reduce(builder, input.view, input.stored_axes(axes), Reducer::Sum);
  const View divisor = builder.integer(ElementType::I32, averages ? terms : 1);
  if (is_float(builder.type(input)))
    return divide_sums(builder, input, sums, builder.integer(ElementType::I32, terms), divisor);
  const auto divide = [](Term sum, Term count) { return sum / convert(count, sum.lane()); };
  return {shape,
          lower::cast(builder, builder.map("mean", builder.type(sums), divide, sums, divisor), builder.type(input)),
          input.order};
}

Value sum(Builder& builder, const Value& value, const Shape& axes) { return total(builder, value, axes, false); }

Value sum_of_sizes(Builder& builder, const Value& value, const Shape& axes) {
  return sum(builder, map(builder, builder.type(value), {value}, [](Terms x) { return abs(x[0]); }), axes);
}

Value sum_of_squares(Builder& builder, const Value& value, const Shape& axes) {
  return sum(builder, map(builder, builder.type(value), {value}, [](Terms x) { return x[0] * x[0]; }), axes);
}

Value length(Builder& builder, const Value& value, const Shape& axes) {
  return map(builder, ElementType::F32, {sum_of_squares(builder, value, axes)}, [](Terms x) { return sqrt(x[0]); });
}

Value least(Builder& builder, const Value& value, const Shape& axes) {
  return extreme(builder, value, axes, Reducer::Minimum);
}
Value greatest(Builder& builder, const Value& value, const Shape& axes) {
  return extreme(builder, value, axes, Reducer::Maximum);
}

// No core multiplies elements together, so each step folds an axis in half.
Value product(Builder& builder, const Value& value, const Shape& axes) {
  const Value input = decoded(builder, settled(builder, value));
  const ElementType type = builder.type(input);
  const View one = is_float(type) ? builder.number(1) : builder.integer(type, 1);
  View rest = input.view;
  for (const int64_t axis : input.stored_axes(axes)) {
    while (rest.shape[axis] > 1) {
      const int64_t half = ceil_div(rest.shape[axis], 2);
      std::vector<lower::Margin> margins(input.rank());
      margins[axis] = {-half, 2 * half - rest.shape[axis]};
      const View low = lower::slice(builder, rest, axis, {0, half});
      rest = builder.map("products", type, std::multiplies(), low, lower::pad(builder, rest, margins, one));
    }
  }
  return input.with_view(rest);
}

Value drop_unless_kept(Node& node, const Value& result, const Shape& axes) {
  return node.flag("keepdims", true) ? result : reshaped(node.builder, result, lower::without_axes(result.shape, axes));
}

// Over no elements, a reduction gives the value that it starts from.
Value reduce_nothing(Node& node, const Shape& axes, Reducer reducer) {
  const ElementType type = node.input_type(0);
  const Shape shape = reduced_shape(node.input(0).shape, axes);

  const ir::Value one = is_float(type) ? ir::from_float(1) : 1;
  const ir::Value start = node.kind == "ReduceProd" ? one : ir::neutral_value(reducer, ir::lane_of(type));
  return filled(node.builder, node.builder.constant("start", {type, {}}, Shape{start}), shape);
}

template <Value (*Function)(Builder&, const Value&, const Shape&), Reducer Kind = Reducer::Sum>
Value reduce(Node& node) {
  Shape axes = node.list("axes", 1).value_or(Shape());
  if (axes.empty() && !node.flag("noop_with_empty_axes")) axes = natural_order(node.input(0).rank());
  const Value& input = node.input(0);
  return drop_unless_kept(
      node, input.is_empty() ? reduce_nothing(node, axes, Kind) : Function(node.builder, input, axes), axes);
}

template <Reducer Kind>
Value find_extreme(Node& node) {
  const Value input = reducible(node.builder, node.input(0));
  const int64_t axis = node.integer("axis", 0);
  const lower::Search search = {Kind, node.flag("select_last_index"), ElementType::I64};
  const View indices = lower::find_extreme(node.builder, input.view, input.stored_axis(axis), search);
  return drop_unless_kept(node, Value{.order = input.order}.with_view(indices), {axis});
}

Value cumulative_sum(Node& node) {
  const Value input = decoded(node.builder, settled(node.builder, node.input(0)));
  const Shape axes = input.stored_axes(node.known_integers(1, "an axis"));
  if (axes.size() != 1) fail("it has {} axes, not one", axes.size());
  const lower::Accumulation accumulation = {node.flag("exclusive"), node.flag("reverse")};
  return input.with_view(lower::cumulative_sum(node.builder, input.view, axes[0], accumulation));
}

constexpr std::string_view kReduce = "axes keepdims noop_with_empty_axes";

constexpr auto kOperators = std::to_array<Operator>({
    {"ArgMax", Types::Any, find_extreme<Reducer::Maximum>, "axis keepdims select_last_index"},
    {"ArgMin", Types::Any, find_extreme<Reducer::Minimum>, "axis keepdims select_last_index"},
    {"CumSum", Types::Any, cumulative_sum, "exclusive reverse"},
    {"ReduceL1", Types::Floats, reduce<sum_of_sizes>, kReduce},
    {"ReduceL2", Types::Floats, reduce<length>, kReduce},
    {"ReduceMax", Types::Any, reduce<greatest, Reducer::Maximum>, kReduce},
    {"ReduceMean", Types::Any, reduce<average>, kReduce},
    {"ReduceMin", Types::Any, reduce<least, Reducer::Minimum>, kReduce},
    {"ReduceProd", Types::Any, reduce<product>, kReduce},
    {"ReduceSum", Types::Any, reduce<sum>, kReduce},
    {"ReduceSumSquare", Types::Floats, reduce<sum_of_squares>, kReduce},
});

}  // namespace

std::span<const Operator> reduction_operators() { return kOperators; }

Value reducible(Builder& builder, const Value& value) {
  const Value input = settled(builder, value);
  return input.is_coded() && !is_simply_quantized(builder, input) ? decoded(builder, input) : input;
}

Value summable(Builder& builder, const Value& value, int64_t terms) {
  const Value input = reducible(builder, value);
  const bool may_overflow = input.is_coded() && terms >= int64_t{1} << (31 - 8 * byte_size(builder.type(input.view)));
  return may_overflow ? decoded(builder, input) : input;
}

Value divide_sums(Builder& builder, const Value& input, const View& sums, const View& terms, const View& divisors) {
  const auto divide = [](Term x, Term divisor) { return x / convert(divisor, ir::Lane::F32); };
  if (!input.scaling) return input.with_view(builder.map("means", ElementType::F32, divide, sums, divisors));
  Value result = input.with_view(sums);
  result.scaling = {builder.map("scales", ElementType::F32, divide, input.scaling->scale, divisors),
                    builder.map("zeros", ElementType::I32, std::multiplies(), input.scaling->zero, terms)};
  return result;
}

Value average(Builder& builder, const Value& value, const Shape& axes) { return total(builder, value, axes, true); }

Value extreme(Builder& builder, const Value& value, const Shape& axes, Reducer reducer) {
  const Value input = reducible(builder, value);
  return input.with_view(lower::reduce(builder, input.view, input.stored_axes(axes), reducer));
}

}  // namespace npu::onnx
