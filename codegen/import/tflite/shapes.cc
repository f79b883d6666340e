// Operators that change a tensor's shape or the order of its axes, and those that make one from a shape.
#include "codegen/lower/shapes.h"

#include <algorithm>

#include "codegen/import/tflite/operators.h"
#include "codegen/ir/verify.h"
#include "codegen/lower/movement.h"

namespace npu::tflite {
namespace {

// As in TFLite Micro, the declared result counts first, since old converters left the operand out.
View reshape(const Call& call) {
  const View input = call.input(0);
  const Shape declared = call.tensors.shape(call.output());
  const bool has_list = call.has_operand(1) && call.tensors.shape(call.operand(1)).size() == 1;
  const bool is_given = has_list && !call.is_empty(1) && call.tensors.has_value(call.operand(1)) &&
                        std::ranges::count(call.graph.inputs, call.input(1).tensor) > 0;
  if (call.trusts_declared_shapes && !is_given && element_count(declared) == element_count(input.shape)) {
    return lower::reshape(input, declared);
  }
  if (has_list) return lower::reshape(input, call.extents(1));
  const std::vector<int32_t> option = call.options<schema::ReshapeOptions>().new_shape;
  return lower::reshape(input, option.empty() ? declared : Shape(option.begin(), option.end()));
}

View squeeze(const Call& call) {
  const View input = call.input(0);
  const std::vector<int32_t> axes = call.options<schema::SqueezeOptions>().axes;
  return {input.tensor, lower::squeezed(input.shape, Shape(axes.begin(), axes.end()))};
}

View expand(const Call& call) { return lower::with_new_axis(call.input(0), call.integer(1)); }

View transpose(const Call& call) {
  const View input = call.input(0);
  std::vector<int64_t> order = call.integers(1);
  for (int64_t& axis : order) axis = lower::resolve_axis(axis, input.shape.size());
  return lower::transpose(call.builder, input, order);
}

View reverse(const Call& call) {
  const View input = call.input(0);
  std::vector<lower::Range> ranges = lower::whole_ranges(input.shape);
  for (const int64_t axis : call.integers(1)) {
    lower::Range& range = ranges[lower::resolve_axis(axis, ranges.size())];
    range = {range.count - 1, range.count, -1};
  }
  return lower::slice(call.builder, input, ranges);
}

View repeat(const Call& call, const View& input, const Shape& shape) {
  ir::verify(TensorType{call.builder.type(input), shape});
  return shape.empty() ? lower::reshape(input, shape) : lower::broadcast_to(call.builder, input, shape);
}

View broadcast(const Call& call) { return repeat(call, call.input(0), call.extents(1)); }
View fill(const Call& call) { return repeat(call, lower::reshape(call.input(1), {}), call.extents(0)); }
View zeros_like(const Call& call) { return repeat(call, call.real_zero(), call.input(0).shape); }
View tile(const Call& call) { return lower::tile(call.builder, call.input(0), call.integers(1)); }

View list_of(const Call& call, const Shape& shape, const std::vector<int64_t>& values) {
  if (values.empty()) throw Unsupported("with empty tensors");
  if (is_float(call.result_type())) fail("its result is of floats");
  return call.builder.constant("list", {call.result_type(), shape}, values);
}

View list_of(const Call& call, const std::vector<int64_t>& values) {
  return list_of(call, {std::ssize(values)}, values);
}

View shape(const Call& call) { return list_of(call, call.input(0).shape); }
View rank(const Call& call) { return list_of(call, {}, {std::ssize(call.input(0).shape)}); }
View broadcast_shapes(const Call& call) { return list_of(call, lower::broadcast(call.integers(0), call.integers(1))); }

View range(const Call& call) {
  constexpr int64_t kMaxCount = int64_t{1} << 20;
  const int64_t start = call.integer(0);
  const int64_t distance = call.integer(1) - start;
  const int64_t step = call.integer(2);
  if (step == 0 || distance * step < 0) fail("steps of {} do not lead from {} to {}", step, start, start + distance);
  const int64_t count = ceil_div(std::abs(distance), std::abs(step));
  if (count > kMaxCount) fail("it counts {} numbers, and the limit is {}", count, kMaxCount);
  std::vector<int64_t> values(count);
  for (int64_t i = 0; i < count; ++i) values[i] = start + i * step;
  return list_of(call, values);
}

constexpr Entry kOperators[] = {
    {Code::BROADCAST_ARGS, broadcast_shapes, kIndices, "Folded"},
    {Code::BROADCAST_TO, broadcast},
    {Code::EXPAND_DIMS, expand},
    {Code::FILL, fill, kAny, "", 1},
    {Code::RANGE, range, kIndices, "Folded"},
    {Code::RANK, rank, kAny, "Folded"},
    {Code::RESHAPE, reshape},
    {Code::REVERSE_V2, reverse},
    {Code::SHAPE, shape, kAny, "Folded"},
    {Code::SQUEEZE, squeeze},
    {Code::TILE, tile},
    {Code::TRANSPOSE, transpose},
    {Code::ZEROS_LIKE, zeros_like},
};

}  // namespace

std::span<const Entry> shape_operators() { return kOperators; }

}  // namespace npu::tflite
