// The element-wise arithmetic of coding.h. It picks the order in which to work, and the cheapest coding for the result.
#include <algorithm>
#include <cmath>

#include "codegen/import/onnx/coding.h"
#include "codegen/lower/shapes.h"
#include "support/base/diagnostic.h"

namespace npu::onnx {
namespace {

Shape broadcast_shape(const std::vector<Value>& inputs) {
  Shape shape;
  for (const Value& input : inputs) shape = lower::broadcast(shape, input.shape);
  return shape;
}

bool is_number(const Builder& builder, const Value& value) {
  return element_count(value.shape) == 1 && builder.is_constant(value);
}

// Whether all that varies among the inputs is one tensor of bytes, which `leader` codes.
bool can_tabulate(const Builder& builder, const std::vector<Value>& inputs, const Value& leader) {
  const auto codes_the_bytes = [&](const Value& input) {
    return (input.table || is_simply_quantized(builder, input)) && input.view == leader.view &&
           input.order == leader.order && input.shape == leader.shape;
  };
  return byte_size(builder.type(leader.view)) == 1 && !builder.is_constant(leader) &&
         std::ranges::all_of(inputs, [&](const Value& x) { return is_number(builder, x) || codes_the_bytes(x); });
}

// What an input is for each of the 256 bytes.
View tabulate(Builder& builder, const Value& input) {
  if (is_number(builder, input)) return {decoded(builder, input).view.tensor, {}};
  if (input.table) return *input.table;
  const ElementType type = builder.type(input.view);
  const Shape bytes = axes_between(value_range(type).min, value_range(type).max + 1);
  Value all = plain(builder.constant("bytes", {type, {std::ssize(bytes)}}, bytes));
  all.scaling = input.scaling;
  return decoded(builder, all).view;
}

bool has_no_zero(const Builder& builder, const Scaling& scaling) {
  return builder.is_constant(scaling.zero) && builder.integers(scaling.zero) == Shape{0};
}

bool is_sums(const Builder& builder, const Value& value) {
  const ElementType type = builder.type(value.view);
  return value.scaling && !value.scaling->is_clamped() && (type == ElementType::I32 || type == ElementType::I64) &&
         builder.is_constant(value.scaling->scale) && has_no_zero(builder, *value.scaling);
}

// Quantizers give a bias the product of the two factors' scales, which they may round differently than we do.
bool is_bias_of(Builder& builder, const Value& bias, const Value& sums) {
  constexpr float kRoundingError = 0x1p-21F;
  if (!is_sums(builder, sums) || !is_sums(builder, bias) || !builder.is_constant(bias) || builder.is_constant(sums) ||
      lower::broadcast(sums.shape, bias.shape) != sums.shape) {
    return false;
  }
  const View scales = stored_like(builder, bias, settled(builder, sums)).scaling->scale;
  const View ratios = builder.map("ratios", ElementType::F32, std::divides(), scales, sums.scaling->scale);
  return builder.is_constant(ratios) &&
         std::ranges::all_of(builder.floats(ratios), [](float ratio) { return std::abs(ratio - 1) <= kRoundingError; });
}

bool are_two_quantized_tensors(const Builder& builder, const Value& a, const Value& b) {
  return is_simply_quantized(builder, a) && is_simply_quantized(builder, b) &&
         !can_tabulate(builder, {a, b}, find_leader(builder, {a, b}));
}

// `formula` gets the two values' integers, less their zero points.
Value combine_steps(Builder& builder, ElementType type, const Value& a, const Value& b, float scale,
                    const std::function<Term(Term, Term)>& formula) {
  Value result =
      map(builder, type, {a.uncoded(), plain(a.scaling->zero), b.uncoded(), plain(b.scaling->zero)}, [&](Terms x) {
        const Term first = x[0] - x[1];
        return formula(first, x[2] - x[3]);
      });
  result.scaling = {builder.number(scale), builder.integer(ElementType::I32, 0)};
  return result;
}

float scale_of(const Builder& builder, const Value& value) { return builder.floats(value.scaling->scale)[0]; }

}  // namespace

const Value& find_leader(const Builder& builder, const std::vector<Value>& inputs) {
  return *std::ranges::max_element(inputs, {}, [&](const Value& input) {
    return std::tuple(!builder.is_constant(input), element_count(input.shape), !std::ranges::is_sorted(input.order));
  });
}

Value map(Builder& builder, ElementType type, const std::vector<Value>& inputs, const Formula& formula) {
  const Shape shape = broadcast_shape(inputs);
  if (element_count(shape) == 0) return empty(builder, type, shape);
  const Value& first = find_leader(builder, inputs);
  std::vector<View> views;
  if (is_float(type) && can_tabulate(builder, inputs, first)) {
    for (const Value& input : inputs) views.push_back(tabulate(builder, input));
    Value result = first.uncoded();
    result.table = builder.map_all("table", type, views, formula);
    return reshaped(builder, result, shape);
  }
  if (std::ranges::count_if(inputs, [](const Value& input) { return element_count(input.shape) > 1; }) <= 1) {
    const Value& wide = *std::ranges::max_element(inputs, {}, [](const Value& x) { return element_count(x.shape); });
    for (const Value& input : inputs) {
      views.push_back({decoded(builder, input).view.tensor, &input == &wide ? wide.view.shape : Shape{}});
    }
    return reshaped(builder, {wide.shape, builder.map_all("result", type, views, formula), wide.order}, shape);
  }
  const Value leader = with_rank(builder, first, shape.size());
  for (const Value& input : inputs) views.push_back(decoded(builder, stored_like(builder, input, leader)).view);
  return {shape, builder.map_all("result", type, views, formula), leader.order};
}

Value add(Builder& builder, const Value& a, const Value& b) {
  if (is_bias_of(builder, b, a)) return add_to_sums(builder, a, b.uncoded());
  if (is_bias_of(builder, a, b)) return add_to_sums(builder, b, a.uncoded());
  if (!are_two_quantized_tensors(builder, a, b)) {
    return map(builder, ElementType::F32, {a, b}, [](Terms x) { return x[0] + x[1]; });
  }
  // Counting in the coarser steps saves a multiply here, and lets a quantize step multiply where it would divide.
  const auto& [fine, coarse] = scale_of(builder, a) < scale_of(builder, b) ? std::tie(a, b) : std::tie(b, a);
  const float ratio = scale_of(builder, fine) / scale_of(builder, coarse);
  return combine_steps(builder, ElementType::F32, fine, coarse, scale_of(builder, coarse), [&](Term x, Term y) {
    const Term part = convert(x, ir::Lane::F32) * ratio;
    return part + convert(y, ir::Lane::F32);
  });
}

Value multiply(Builder& builder, const Value& a, const Value& b) {
  if (are_two_quantized_tensors(builder, a, b) && byte_size(builder.type(a.view)) == 1) {
    return combine_steps(builder, ElementType::I32, a, b, scale_of(builder, a) * scale_of(builder, b),
                         std::multiplies());
  }
  if (is_sums(builder, a) && is_number(builder, b) && b.rank() <= a.rank() &&
      builder.floats(elements(builder, b))[0] > 0) {
    Value result = a;
    const View factor = {elements(builder, b).tensor, {}};
    result.scaling->scale = builder.map("scales", ElementType::F32, std::multiplies(), a.scaling->scale, factor);
    return result;
  }
  return map(builder, ElementType::F32, {a, b}, [](Terms x) { return x[0] * x[1]; });
}

Value clip(Builder& builder, const Value& value, float low, float high) {
  if (value.scaling && !value.scaling->is_clamped() && byte_size(builder.type(value.view)) > 1) {
    Value result = value;
    result.scaling->low = low;
    result.scaling->high = high;
    return result;
  }
  return map(builder, ElementType::F32, {value},
             [&](Terms x) { return high == Scaling().high ? maximum(x[0], low) : clamp(x[0], low, high); });
}

Value add_to_sums(Builder& builder, const Value& sums, const Value& addend) {
  if (builder.type(addend) != ElementType::I32 || lower::broadcast(sums.shape, addend.shape) != sums.shape) {
    fail("its bias is {}, which does not go with sums of {}", to_string(TensorType{builder.type(addend), addend.shape}),
         to_string(sums.shape));
  }
  const Value leader = settled(builder, sums);
  const auto formula = [](Term sum, Term bias) { return sum + convert(bias, sum.lane()); };
  const View biases = stored_like(builder, addend, leader).view;
  return leader.with_view(builder.map("biased", builder.type(leader.view), formula, leader.view, biases));
}

}  // namespace npu::onnx
