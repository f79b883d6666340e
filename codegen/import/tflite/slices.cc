// Operators that cut tensors apart, pick from them, and join them.
#include <algorithm>
#include <bit>
#include <numeric>

#include "codegen/import/tflite/operators.h"
#include "codegen/lower/movement.h"
#include "codegen/lower/quantized/operators.h"
#include "codegen/lower/shapes.h"

namespace npu::tflite {
namespace {

using lower::Range, lower::Term;

// Old converters join tensors of different scales. The steps are LiteRT's.
View in_result_scale(const Call& call, int position, const View& input) {
  const std::optional<Quantization> from = call.tensors.quantization(call.operand(position));
  const std::optional<Quantization> to = call.tensors.quantization(call.output());
  if (!from || !to || from == to || byte_size(call.builder.type(input)) != 1) return input;
  const float factor = from->scale * (1 / to->scale);
  const float offset = static_cast<float>(-from->zero_point) * factor;
  const auto formula = [&](Term x) {
    return lower::convert(round(lower::convert(x, ir::Lane::F32) * factor + offset) + to->zero_point, ir::Lane::I32);
  };
  return call.builder.map("scaled", call.builder.type(input), formula, input);
}

View concatenate(const Call& call) {
  const auto options = call.options<schema::ConcatenationOptions>();
  if (options.activation != schema::Activation::NONE) throw Unsupported("with a fused activation");
  std::vector<View> parts;
  for (int position = 0; position < call.operand_count(); ++position) {
    if (call.is_empty(position)) continue;
    const View part = parts.empty() ? call.input(position) : call.input_like(position, parts.front());
    parts.push_back(in_result_scale(call, position, part));
  }
  return lower::concatenate(call.builder, parts, options.axis);
}

View pack(const Call& call) {
  const int64_t axis = call.options<schema::PackOptions>().axis;
  std::vector<View> parts(call.operand_count());
  for (int position = 0; position < call.operand_count(); ++position) {
    parts[position] = lower::with_new_axis(call.input_like(position, call.input(0)), axis);
  }
  return lower::concatenate(call.builder, parts, axis);
}

int64_t extent_along(const View& view, int64_t axis) {
  return view.shape[lower::resolve_axis(axis, view.shape.size())];
}

std::vector<View> cut(const Call& call, const View& input, int64_t axis, const Shape& lengths) {
  if (std::reduce(lengths.begin(), lengths.end()) != extent_along(input, axis)) {
    fail("axis {} of {} does not split into its {} results", axis, to_string(input.shape), lengths.size());
  }
  std::vector<View> parts;
  int64_t begin = 0;
  for (const int64_t length : lengths) {
    if (length == 0) throw Unsupported("with empty tensors");
    parts.push_back(lower::slice(call.builder, input, axis, {std::exchange(begin, begin + length), length}));
  }
  return parts;
}

std::vector<View> split_evenly(const Call& call) {
  const View input = call.input(1);
  const int64_t axis = call.integer(0);
  const int count = call.result_count();
  return cut(call, input, axis, Shape(count, extent_along(input, axis) / std::max(count, 1)));
}

// One length may be -1, and takes the rest.
std::vector<View> split(const Call& call) {
  const View input = call.input(0);
  const int64_t axis = call.integer(2);
  Shape lengths = call.integers(1);
  const auto open = std::ranges::find(lengths, -1);
  if (open != lengths.end()) *open += extent_along(input, axis) - std::reduce(lengths.begin(), lengths.end());
  return cut(call, input, axis, lengths);
}

std::vector<View> unpack(const Call& call) {
  const View input = call.input(0);
  const int axis = lower::resolve_axis(call.options<schema::UnpackOptions>().axis, input.shape.size());
  std::vector<View> parts = cut(call, input, axis, Shape(call.result_count(), 1));
  for (View& part : parts) part.shape.erase(part.shape.begin() + axis);
  return parts;
}

// A size of -1 takes the rest.
View slice(const Call& call) {
  const View input = call.input(0);
  const Shape begins = call.integers(1);
  const Shape sizes = call.integers(2);
  if (begins.size() != input.shape.size() || sizes.size() != input.shape.size()) {
    fail("it has {} starts and {} sizes for {}", begins.size(), sizes.size(), to_string(input.shape));
  }
  std::vector<Range> ranges(begins.size());
  for (size_t axis = 0; axis < begins.size(); ++axis) {
    ranges[axis] = {begins[axis], sizes[axis] == -1 ? input.shape[axis] - begins[axis] : sizes[axis]};
  }
  return lower::slice(call.builder, input, ranges);
}

// As Python's `begin:end:step`. With `end_is_offset`, the end counts from the start.
Range python_range(int64_t extent, std::optional<int64_t> begin, std::optional<int64_t> end, int64_t step,
                   bool end_is_offset) {
  if (step == 0) fail("one of its strides is 0");
  const Interval stops = step > 0 ? Interval{0, extent} : Interval{-1, extent - 1};
  const auto place = [&](int64_t at) { return std::clamp(at < 0 ? at + extent : at, stops.min, stops.max); };
  const int64_t first = begin ? place(*begin) : step > 0 ? stops.min : stops.max;
  const int64_t stop = end ? place(*end + (end_is_offset ? first : 0)) : step > 0 ? stops.max : stops.min;
  if ((stop - first) * step <= 0) throw Unsupported("with empty tensors");
  return {first, ceil_div(std::abs(stop - first), std::abs(step)), step};
}

// Bit i of each mask says how to read entry i of the three lists, which are the subscripts of `x[1, ..., None, 2::3]`.
View strided_slice(const Call& call) {
  const auto options = call.options<schema::StridedSliceOptions>();
  const View input = call.input(0);
  const Shape begins = call.integers(1);
  const Shape ends = call.integers(2);
  const Shape steps = call.integers(3);
  const size_t count = begins.size();
  if (ends.size() != count || steps.size() != count || count > 2 * kMaxRank) {
    fail("it has {} starts, {} ends and {} strides", count, ends.size(), steps.size());
  }
  std::vector<Range> ranges;
  Shape shape;
  const auto keep_all_but = [&](size_t later_axes) {
    while (ranges.size() + later_axes < input.shape.size())
      ranges.push_back({0, shape.emplace_back(input.shape[ranges.size()])});
  };
  for (size_t i = 0; i < count; ++i) {
    const auto has = [&](uint32_t mask) { return (mask >> i & 1) != 0; };
    const auto unless = [&](uint32_t mask, int64_t value) { return has(mask) ? std::nullopt : std::optional(value); };
    if (has(options.ellipsis_mask)) {
      keep_all_but(std::popcount((~options.new_axis_mask & ((1U << count) - 1)) >> (i + 1)));
    } else if (has(options.new_axis_mask)) {
      shape.push_back(1);
    } else if (ranges.size() == input.shape.size()) {
      fail("it has more subscripts than {} has axes", to_string(input.shape));
    } else if (const int64_t extent = input.shape[ranges.size()]; has(options.shrink_axis_mask)) {
      ranges.push_back({has(options.begin_mask) ? 0 : begins[i] + (begins[i] < 0 ? extent : 0)});
    } else {
      ranges.push_back(python_range(extent, unless(options.begin_mask, begins[i]), unless(options.end_mask, ends[i]),
                                    steps[i], options.end_is_offset));
      shape.push_back(ranges.back().count);
    }
  }
  keep_all_but(0);
  return lower::reshape(lower::slice(call.builder, input, ranges), shape);
}

View gather(const Call& call) {
  const auto options = call.options<schema::GatherOptions>();
  const View indices = call.input(1);
  const int64_t batch_rank = options.batch_dims + (options.batch_dims < 0 ? std::ssize(indices.shape) : 0);
  return lower::gather(call.builder, call.input(0), indices, options.axis, batch_rank);
}

View gather_nd(const Call& call) {
  const View input = call.input(0);
  return lower::gather_nd(call.builder, input, call.input(1));
}

View look_up_embeddings(const Call& call) {
  const View table = is_float(call.result_type()) ? call.real_input(1) : call.input(1);
  return lower::gather(call.builder, table, call.input(0), 0);
}

constexpr std::string_view kClamped = "An index that comes at run time is clamped";

constexpr Entry kOperators[] = {
    {Code::CONCATENATION, concatenate, kAny, "Operands of 8 bits may differ in scale", std::nullopt},
    {Code::EMBEDDING_LOOKUP, look_up_embeddings, kAny, kClamped, 1},
    {Code::GATHER, gather, kAny, kClamped},
    {Code::GATHER_ND, gather_nd, kAny, kClamped},
    {Code::PACK, pack},
    {Code::SLICE, slice},
    {Code::SPLIT, split_evenly, kAny, "", 1},
    {Code::SPLIT_V, split},
    {Code::STRIDED_SLICE, strided_slice, kAny, "All five masks, and negative strides"},
    {Code::UNPACK, unpack},
};

}  // namespace

std::span<const Entry> slice_operators() { return kOperators; }

}  // namespace npu::tflite
