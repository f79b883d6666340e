// Into a coding and out of it. formulas.cc has the arithmetic between.
#include "codegen/import/onnx/coding.h"

#include <algorithm>
#include <cmath>

#include "codegen/import/draft.h"
#include "codegen/lower/movement.h"
#include "codegen/lower/real.h"
#include "codegen/lower/shapes.h"
#include "support/base/diagnostic.h"

namespace npu::onnx {
namespace {

// Far enough to saturate any quantized type, and near enough that adding a zero point cannot wrap around.
constexpr int64_t kFarSteps = int64_t{1} << 30;

bool is_known(const Builder& builder, const Scaling& scaling) {
  return scaling.is_uniform() && builder.is_constant(scaling.scale) && builder.is_constant(scaling.zero);
}

Quantization quantization_of(const Builder& builder, const Scaling& known) {
  return {builder.floats(known.scale)[0], static_cast<int32_t>(builder.integers(known.zero)[0])};
}

// As a scalar, if all its elements are sure to be the same.
std::optional<View> as_scalar(Builder& builder, const View& view) {
  if (element_count(view.shape) == 1) return View{view.tensor, {}};
  if (!builder.is_constant(view)) return std::nullopt;
  const Bytes& bytes = *builder[view].constant;
  if (!std::equal(bytes.begin() + byte_size(builder.type(view)), bytes.end(), bytes.begin())) return std::nullopt;
  return View{lower::slice(builder, lower::reshape(view, {-1}), 0, {}).tensor, {}};
}

void expect_scales(const Builder& builder, const View& scales) {
  if (!is_float(builder.type(scales))) throw Unsupported(format("with a scale of {}", name(builder.type(scales))));
  if (!builder.is_constant(scales)) return;
  for (const float scale : builder.floats(scales)) {
    if (scale == 0 || !std::isfinite(scale)) fail("its scale is {}", scale);
    if (scale < 0) throw Unsupported("with a negative scale");
  }
}

// Settles `value` if the grid varies along it.
Scaling lay_over(Builder& builder, Value& value, const Grid& grid) {
  const auto lay = [&](const Value& parameter) {
    if (lower::broadcast(parameter.shape, value.shape) != value.shape && element_count(parameter.shape) != 1) {
      fail("a scale or zero point of {} does not fit {}", to_string(parameter.shape), to_string(value.shape));
    }
    const View view = elements(builder, parameter);
    if (const std::optional<View> scalar = as_scalar(builder, view)) return *scalar;
    value = settled(builder, value);
    return stored_like(builder, plain(view), value).view;
  };
  if (value.is_empty()) throw Unsupported("with an empty tensor");
  if (is_float(builder.type(grid.zero))) throw Unsupported("with a zero point that is a float");
  const View scale = lay(grid.scale);
  expect_scales(builder, scale);
  return {scale, lower::cast(builder, lay(grid.zero), ElementType::I32)};
}

// (stored - zero) * factor, in floats.
View scale_by(Builder& builder, const Value& value, const View& factor) {
  const View& zero = value.scaling->zero;
  const bool is_centered = zero.shape.empty() && builder.is_constant(zero) && builder.integers(zero)[0] == 0;
  const auto formula = [&](Term x, Term offset, Term scale) {
    return convert(is_centered ? x : x - convert(offset, x.lane()), ir::Lane::F32) * scale;
  };
  return builder.map("scaled", ElementType::F32, formula, value.view, zero, factor);
}

View look_up(Builder& builder, const View& bytes, const View& table) {
  const int64_t least = value_range(builder.type(bytes)).min;
  return builder.map("entries", builder.type(table), [&](Term x) { return lower::look_up(table, x - least); }, bytes);
}

// Rounds a number of steps, and adds the zero point.
View round_steps(Builder& builder, const View& steps, const View& zero, ElementType type, bool may_be_far) {
  const auto formula = [&](Term x, Term offset) {
    const Term rounded = convert(x, ir::Lane::I32);
    return (may_be_far ? clamp(rounded, -kFarSteps, kFarSteps) : rounded) + offset;
  };
  return builder.map("quantized", type, formula, steps, zero);
}

View quantize_floats(Builder& builder, const View& floats, const Scaling& to, ElementType type) {
  const auto divide = [](Term x, Term scale) { return convert(x, ir::Lane::F32) / scale; };
  return round_steps(builder, builder.map("steps", ElementType::F32, divide, floats, to.scale), to.zero, type, true);
}

View clamp_between(Builder& builder, const View& integers, Interval bounds) {
  const ElementType type = builder.type(integers);
  if (bounds.contains(value_range(type))) return integers;
  return builder.map("clamped", type, [&](Term x) { return clamp(x, bounds.min, bounds.max); }, integers);
}

// A table that only clamps, as a ReLU's does, is not looked up.
View quantize_table(Builder& builder, const Value& value, const Scaling& to, ElementType type) {
  const View table = quantize_floats(builder, *value.table, to, type);
  const std::vector<int64_t> entries = builder.integers(table);
  const Interval bounds = {entries.front(), entries.back()};
  bool only_clamps = builder.type(value.view) == type && bounds.min <= bounds.max;
  for (int64_t i = 0; only_clamps && i < std::ssize(entries); ++i) {
    only_clamps = entries[i] == std::clamp(value_range(type).min + i, bounds.min, bounds.max);
  }
  return only_clamps ? clamp_between(builder, value.view, bounds) : look_up(builder, value.view, table);
}

// Whether stored elements times `factors` may come near the ends of i32.
bool may_be_far(const Builder& builder, const View& stored, const View& factors) {
  const ElementType type = builder.type(stored);
  if (type == ElementType::I64 || !builder.is_constant(factors)) return true;
  const float limit = type == ElementType::I32 ? 0.5F : 0x1p13F;  // Stored floats are sums of two 16-bit numbers.
  return !std::ranges::all_of(builder.floats(factors), [&](float factor) { return factor <= limit; });
}

// The target is known if the value is clamped. Quantizing keeps order, so the clamp can come last.
View requantize(Builder& builder, const Value& value, const Scaling& to, ElementType type) {
  const Scaling& from = *value.scaling;
  const View factors = builder.map("factors", ElementType::F32, std::divides(), from.scale, to.scale);
  View result =
      round_steps(builder, scale_by(builder, value, factors), to.zero, type, may_be_far(builder, value.view, factors));
  if (!from.is_clamped()) return result;
  const View bounds = builder.constant("bounds", Shape{2}, std::array{from.low, from.high});
  const std::vector<int64_t> ends = builder.integers(quantize_floats(builder, bounds, to, type));
  return clamp_between(builder, result, {ends[0], ends[1]});
}

View quantize_stored(Builder& builder, const Value& value, const Scaling& to, ElementType type) {
  const bool is_target_known = is_known(builder, to);
  if (value.table && is_target_known) return quantize_table(builder, value, to, type);
  if (builder.type(value.view) == type && are_coded_alike(builder, value, {.view = value.view, .scaling = to})) {
    return value.view;
  }
  if (value.scaling && (is_target_known || !value.scaling->is_clamped())) return requantize(builder, value, to, type);
  return quantize_floats(builder, decoded(builder, value).view, to, type);
}

}  // namespace

Value dequantize(Builder& builder, const Value& integers, const Grid& grid) {
  const ElementType type = builder.type(integers);
  if (is_float(type) || type == ElementType::I64) throw Unsupported(format("of {}", name(type)));
  if (builder.type(grid.zero) != type) {
    fail("its input is {}, but its zero point is {}", name(type), name(builder.type(grid.zero)));
  }
  Value value = integers;
  const Scaling scaling = lay_over(builder, value, grid);
  value.scaling = scaling;
  if (is_known(builder, scaling)) builder.annotate(value.view, quantization_of(builder, scaling));
  return value;
}

Value quantize(Builder& builder, const Value& value, const Grid& grid) {
  const ElementType type = builder.type(grid.zero);
  if (byte_size(type) > 2) throw Unsupported(format("to {}", name(type)));
  Value source = value;
  const Scaling to = lay_over(builder, source, grid);
  Value result = {source.shape, quantize_stored(builder, source, to, type), source.order};
  if (is_known(builder, to)) result.quantization = quantization_of(builder, to);
  return result;
}

Value decoded(Builder& builder, const Value& value) {
  Value result = value.uncoded();
  if (value.table) result.view = look_up(builder, value.view, *value.table);
  if (!value.scaling) return result;
  result.view = scale_by(builder, value, value.scaling->scale);
  if (!value.scaling->is_clamped()) return result;
  return clip(builder, result, value.scaling->low, value.scaling->high);
}

Value movable(Builder& builder, const Value& value) {
  return value.scaling && !value.scaling->is_uniform() ? decoded(builder, value) : value;
}

View elements(Builder& builder, const Value& value) {
  return decoded(builder, stored_in(builder, value, natural_order(value.rank()))).view;
}

Value reshaped(Builder& builder, const Value& value, const Shape& shape) {
  if (shape == value.shape) return value;
  if (!value.is_empty()) return regrouped(movable(builder, value), shape);
  if (element_count(shape) != 0) fail("{} cannot be reshaped to {}", to_string(value.shape), to_string(shape));
  return empty(builder, builder.type(value), shape);
}

bool is_simply_quantized(const Builder& builder, const Value& value) {
  return value.scaling && is_known(builder, *value.scaling) && !value.scaling->is_clamped() &&
         byte_size(builder.type(value.view)) <= 2;
}

bool are_coded_alike(const Builder& builder, const Value& a, const Value& b) {
  return is_simply_quantized(builder, a) && is_simply_quantized(builder, b) &&
         builder.type(a.view) == builder.type(b.view) &&
         quantization_of(builder, *a.scaling) == quantization_of(builder, *b.scaling);
}

}  // namespace npu::onnx
