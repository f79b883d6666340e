#include "codegen/import/onnx/operators/products.h"

#include <algorithm>

#include "codegen/import/onnx/operators.h"
#include "codegen/import/onnx/operators/windows.h"
#include "codegen/lower/movement.h"
#include "codegen/lower/shapes.h"
#include "codegen/lower/sums.h"

namespace npu::onnx {
namespace {

using lower::Factor;
using Product = std::function<View(const Factor&, const Factor&)>;

// A factor's integers, less a zero point that may come at run time or differ from column to column.
struct Operand {
  View view;
  View zero;
};

std::optional<int32_t> known_zero(const Builder& builder, const View& zero) {
  if (!zero.shape.empty() || !builder.is_constant(zero)) return std::nullopt;
  return static_cast<int32_t>(builder.integers(zero)[0]);
}

// The cores subtract one known zero point. For any other, (a - z) b = a b - z (1 b).
View sum_integers(Builder& builder, const std::array<Operand, 2>& operands, const Product& product) {
  for (size_t side = 0; side < 2; ++side) {
    const auto& [view, zero] = operands[side];
    if (known_zero(builder, zero)) continue;
    std::array<Operand, 2> others = operands;
    others[side].zero = builder.integer(ElementType::I32, 0);
    const View sums = sum_integers(builder, others, product);
    const TensorType type = {builder.type(view), view.shape};
    others[side].view = builder.constant("ones", {type, Bytes(type.bytes(), 1)});
    const auto correct = [](Term sum, Term z, Term of_ones) { return sum - convert(z, sum.lane()) * of_ones; };
    return builder.map("corrected", builder.type(sums), correct, sums, lower::reshape(zero, {-1}),
                       sum_integers(builder, others, product));
  }
  return product({operands[0].view, *known_zero(builder, operands[0].zero)},
                 {operands[1].view, *known_zero(builder, operands[1].zero)});
}

// Whether the scale and the zero point differ along no stored axis but this one.
bool varies_only_along(const Value& value, int axis) {
  const auto fits = [&](const View& view) {
    return view.shape.empty() || element_count(view.shape) == view.shape[axis];
  };
  return !value.scaling || (fits(value.scaling->scale) && fits(value.scaling->zero));
}

bool can_multiply_integers(const Builder& builder, const Value& left, const Value& right, int column_axis) {
  if (!left.scaling || !right.scaling || left.scaling->is_clamped() || right.scaling->is_clamped()) return false;
  const ElementType type = builder.type(left.view);
  return left.scaling->is_uniform() && varies_only_along(right, column_axis) &&
         (byte_size(type) == 1 || (type == ElementType::I16 && known_zero(builder, left.scaling->zero) == 0)) &&
         byte_size(builder.type(right.view)) == 1;
}

// `product` takes the stored elements. Its result's last axis goes with `column_axis` of the right factor's view.
Value sum_products(Builder& builder, const Value& left, const Value& right, int column_axis, const Product& product) {
  if (!is_float(builder.type(right))) fail("it multiplies floats by {}", name(builder.type(right)));
  if (!can_multiply_integers(builder, left, right, column_axis)) {
    const View input = decoded(builder, left).view;
    return plain(product({input}, {decoded(builder, right).view}));
  }
  Value sums =
      plain(sum_integers(builder, {{{left.view, left.scaling->zero}, {right.view, right.scaling->zero}}}, product));
  View scales = builder.map("scales", ElementType::F32, std::multiplies(), left.scaling->scale, right.scaling->scale);
  if (!scales.shape.empty()) scales.shape = lower::with_rank({element_count(scales.shape)}, sums.rank());
  sums.scaling = {scales, builder.integer(ElementType::I32, 0)};
  return sums;
}

// A sequence is an image with one row.
View as_image(View view) {
  if (view.shape.size() == 3) view.shape.insert(view.shape.begin() + 1, 1);
  return view;
}

// From ConvTranspose's [channels, filters of a group, ...] to Conv's [filters, channels of a group, ...].
Value filters_first(Builder& builder, const Value& weights, int64_t groups) {
  const Shape& shape = weights.shape;
  Shape swap = natural_order(shape.size());
  std::swap(swap[0], swap[1]);
  if (groups == 1) return transposed(builder, weights, swap);
  const Value grouped = reshaped(builder, weights, {groups, shape[0] / groups, shape[1], -1});
  Shape result = shape;
  result[0] = groups * shape[1];
  result[1] = shape[0] / groups;
  return reshaped(builder, transposed(builder, grouped, {0, 2, 1, 3}), result);
}

lower::Spread read_spread(const Node& node, const Shape& kernel) {
  std::vector<lower::PaddedAxis> axes = read_explicit_window(node, kernel);
  const Shape extra = read_per_axis(node, "output_padding", axes.size(), 0);
  const std::string_view mode = read_auto_pad(node);
  Shape wanted = node.integers("output_shape");
  if (wanted.size() == axes.size() + 2) wanted.erase(wanted.begin(), wanted.begin() + 2);
  if (!wanted.empty() && wanted.size() != axes.size()) fail("its output shape is {}", to_string(wanted));
  Shape sizes;
  for (size_t i = 0; i < axes.size(); ++i) {
    ir::WindowAxis& slide = axes[i].slide;
    const int64_t extent = node.input(0).shape[i + 2];
    const int64_t full = slide.stride * (extent - 1) + slide.reach() + extra[i];
    if (wanted.empty() && !mode.starts_with("SAME")) {
      sizes.push_back(full - slide.pad_before - axes[i].pad_after);
      continue;
    }
    sizes.push_back(wanted.empty() ? std::min(extent * slide.stride, full) : std::max<int64_t>(wanted[i], 0));
    const int64_t cut = std::max<int64_t>(full - sizes.back(), 0);
    slide.pad_before = mode == "SAME_UPPER" ? cut / 2 : cut - cut / 2;
  }
  if (axes.size() == 1) return {{}, axes[0].slide, 1, sizes[0]};
  return {axes[0].slide, axes[1].slide, sizes[0], sizes[1]};
}

View slide(Node& node, const Factor& image, const Factor& weights) {
  const Shape kernel(weights.view.shape.begin() + 1, weights.view.shape.end() - 1);
  if (node.has("kernel_shape") && node.integers("kernel_shape") != kernel) {
    fail("its kernel is {}, but its weights' is {}", to_string(node.integers("kernel_shape")), to_string(kernel));
  }
  const Factor input = {as_image(image.view), image.zero};
  const Factor filters = {as_image(weights.view), weights.zero};
  View sums;
  if (node.kind == "ConvTranspose") {
    sums = lower::convolve_transposed(node.builder, input, filters, read_spread(node, kernel), std::identity());
  } else {
    const std::vector<lower::PaddedAxis> axes = read_window(node, kernel);
    sums =
        lower::convolve(node.builder, input, filters, {axes.size() == 2 ? axes[0] : lower::PaddedAxis(), axes.back()});
  }
  if (kernel.size() == 1) sums.shape.erase(sums.shape.begin() + 1);
  return sums;
}

Value convolution(Node& node) {
  Value sums = convolve(node);
  if (!node.has_input(2)) return sums;
  if (!is_float(node.input_type(2))) fail("its bias is {}", name(node.input_type(2)));
  return add(node.builder, sums, per_channel(node.builder, node.input(2), sums));
}

// A flattened image keeps its channels last if the weights' rows are put in the same order.
void match_flattened(Builder& builder, Value& left, Value& weights) {
  const Shape& stored = left.view.shape;
  if (left.rank() != 2 || left.is_settled() || stored.size() == kMaxRank) return;
  const bool keeps_rows = left.shape[0] == 1 || (left.order[0] == 0 && stored[0] == left.shape[0]);
  if (!keeps_rows || !varies_only_along(weights, 0)) return;
  Shape split = lower::permuted(stored, inverse(left.order));
  split[0] /= left.shape[0];
  split.insert(split.begin(), weights.view.shape[0]);
  Shape permutation = {0};
  for (const int64_t axis : left.order) permutation.push_back(axis + 1);
  weights.view.tensor = builder.transpose({weights.view.tensor, split}, permutation).tensor;
  left.view.shape = left.shape;
  left.order = natural_order(2);
}

// With one constant matrix on the right, the rows on the left may lie in any order.
Value multiply_by_matrix(Builder& builder, Value left, const Value& right) {
  Value weights = stored_in(builder, right, {1, 0});
  match_flattened(builder, left, weights);
  Shape order = settled(builder, left).order;
  std::ranges::stable_partition(order, [&](int64_t axis) { return axis != std::ssize(order) - 1; });
  const Value sums =
      sum_products(builder, stored_in(builder, left, order), weights, 0,
                   [&](const Factor& a, const Factor& b) { return lower::multiply_matrices(builder, a, b, true); });
  return transposed(builder, sums, inverse(order));
}

Shape last_two_swapped(size_t rank) {
  Shape order = natural_order(rank);
  std::swap(order.end()[-2], order.back());
  return order;
}

// Sums of no terms.
Value zeros(Builder& builder, const Shape& left, const Shape& right) {
  Shape shape = lower::broadcast({left.begin(), left.end() - 2}, {right.begin(), right.end() - 2});
  shape.insert(shape.end(), {left.end()[-2], right.back()});
  return filled(builder, builder.number(0), shape);
}

// The core takes the right factor either way round, so it keeps the nearer one.
Value multiply_batches(Builder& builder, const Value& left, const Value& right) {
  const Value weights = settled(builder, right);
  const bool is_transposed = weights.stored_axis(-2) > weights.stored_axis(-1);
  const Shape order = is_transposed ? last_two_swapped(weights.rank()) : natural_order(weights.rank());
  const Value input = stored_in(builder, left, natural_order(left.rank()));
  const Value stored = stored_in(builder, weights, order);
  return sum_products(builder, input, stored, stored.stored_axis(-1), [&](const Factor& a, const Factor& b) {
    return lower::multiply_matrices(builder, a, b, is_transposed);
  });
}

Value matmul(Node& node) { return multiply_matrices(node.builder, node.input(0), node.input(1)); }

Value gemm(Node& node) {
  const auto times = [&](const Value& value, float factor) {
    return factor == 1 ? value : multiply(node.builder, value, plain(node.builder.number(factor)));
  };
  Value result = times(multiply_as_gemm(node), node.real("alpha", 1));
  if (!node.has_input(2) || node.real("beta", 1) == 0) return result;
  if (!is_float(node.input_type(2)) || lower::broadcast(result.shape, node.input(2).shape) != result.shape) {
    fail("its addend is not floats that broadcast to {}", to_string(result.shape));
  }
  return add(node.builder, result, times(node.input(2), node.real("beta", 1)));
}

constexpr auto kOperators = std::to_array<Operator>({
    {"Conv", Types::Floats, convolution, "auto_pad dilations group kernel_shape pads strides",
     "1-D and 2-D, with constant weights"},
    {"ConvTranspose", Types::Floats, convolution,
     "auto_pad dilations group kernel_shape output_padding output_shape pads strides", "As Conv"},
    {"Gemm", Types::Floats, gemm, "alpha beta transA transB"},
    {"MatMul", Types::Floats, matmul},
});

}  // namespace

std::span<const Operator> product_operators() { return kOperators; }

Value convolve(Node& node, const std::optional<View>& factors) {
  Builder& builder = node.builder;
  const Value& image = node.input(0);
  Value weights = node.input(1);
  const Shape order = channels_last(image.rank());
  if (image.rank() > 4) throw Unsupported(format("in {} dimensions", image.rank() - 2));
  if (!builder.is_constant(weights)) throw Unsupported("with weights computed at run time");
  const int64_t groups = node.integer("group", 1);
  const bool spreads = node.kind == "ConvTranspose";
  if (weights.rank() != image.rank() || groups < 1 || image.shape[1] % groups != 0 ||
      (spreads ? weights.shape[0] != image.shape[1] : weights.shape[1] != image.shape[1] / groups)) {
    fail("weights of {} in {} groups do not fit an input of {}", to_string(weights.shape), groups,
         to_string(image.shape));
  }
  if (spreads) weights = filters_first(builder, weights, groups);
  weights = stored_in(builder, weights, order);
  if (factors) {
    Shape column(order.size(), 1);
    column[0] = weights.shape[0];
    weights = multiply(builder, weights, plain(lower::reshape(*factors, column)));
  }
  const Value sums = sum_products(builder, stored_in(builder, image, order), stored_in(builder, weights, order), 0,
                                  [&](const Factor& a, const Factor& b) { return slide(node, a, b); });
  return transposed(builder, sums, inverse(order));
}

Value per_channel(Builder& builder, const Value& numbers, const Value& image) {
  if (image.rank() < 2 || numbers.shape != Shape{image.shape[1]}) {
    fail("{} is not one number for each channel of {}", to_string(numbers.shape), to_string(image.shape));
  }
  Shape last_to_second = natural_order(image.rank());
  std::swap(last_to_second[1], last_to_second.back());
  return transposed(builder, with_rank(builder, numbers, image.rank()), last_to_second);
}

Value multiply_matrices(Builder& builder, const Value& left, const Value& right) {
  if (left.rank() == 0 || right.rank() == 0 || left.shape.back() != right.shape.end()[right.rank() == 1 ? -1 : -2]) {
    fail("{} cannot be multiplied by {}", to_string(left.shape), to_string(right.shape));
  }
  const Value rows = left.rank() == 1 ? reshaped(builder, left, {1, left.shape[0]}) : left;
  const Value columns = right.rank() == 1 ? reshaped(builder, right, {right.shape[0], 1}) : right;
  const auto product = [&] {
    if (rows.is_empty() || columns.is_empty()) return zeros(builder, rows.shape, columns.shape);
    if (columns.rank() == 2 && builder.is_constant(columns)) return multiply_by_matrix(builder, rows, columns);
    return multiply_batches(builder, rows, columns);
  };
  const Value result = product();
  Shape shape = result.shape;
  if (left.rank() == 1) shape.erase(shape.end() - 2);
  if (right.rank() == 1) shape.pop_back();
  return reshaped(builder, result, shape);
}

Value multiply_as_gemm(Node& node) {
  if (node.input(1).rank() != 2) fail("its second factor is {}, not a matrix", to_string(node.input(1).shape));
  const auto factor = [&](size_t index, std::string_view attribute) {
    const Value& input = node.input(index);
    if (!node.flag(attribute) || input.rank() < 2) return input;
    return transposed(node.builder, input, last_two_swapped(input.rank()));
  };
  const Value left = factor(0, "transA");
  return multiply_matrices(node.builder, left, factor(1, "transB"));
}

}  // namespace npu::onnx
