// Pools of any rank. The core slides over two axes, so more are pooled two at a time.
#include <algorithm>

#include "codegen/import/onnx/operators.h"
#include "codegen/import/onnx/operators/reductions.h"
#include "codegen/import/onnx/operators/windows.h"
#include "codegen/ir/verify.h"
#include "codegen/lower/shapes.h"
#include "codegen/lower/sums.h"

namespace npu::onnx {
namespace {

using lower::PaddedAxis;

// Rounding up adds a last window that overhangs the padding, unless it would start past the input.
std::vector<PaddedAxis> round_up_if_asked(const Node& node, std::vector<PaddedAxis> axes) {
  for (size_t i = 0; node.flag("ceil_mode") && i < axes.size(); ++i) {
    const ir::WindowAxis& slide = axes[i].slide;
    const int64_t input_end = slide.pad_before + node.input(0).shape[i + 2];
    const int64_t slack = input_end + axes[i].pad_after - slide.reach();
    if (slack <= -slide.stride) continue;
    int64_t last_start = round_up(slack, slide.stride);
    if (last_start >= input_end) last_start -= slide.stride;
    axes[i].pad_after += last_start - slack;
  }
  return axes;
}

// The view has its channels last.
View pool(Builder& builder, View view, const std::vector<PaddedAxis>& axes, ir::Reducer reducer) {
  for (int64_t end = std::ssize(axes); end > 0; end -= 2) {
    Shape shape = view.shape;
    const bool has_rows = end > 1;
    const Shape parts = lower::around_axis(shape, static_cast<int>(end));
    const View image = lower::reshape(view, {-1, has_rows ? shape[end - 1] : 1, parts[1], parts[2]});
    const View pooled = lower::pool(builder, image, {has_rows ? axes[end - 2] : PaddedAxis(), axes[end - 1]}, reducer);
    if (has_rows) shape[end - 1] = pooled.shape[1];
    shape[end] = pooled.shape[2];
    view = {pooled.tensor, shape};
  }
  return view;
}

// How many taps of each window lie inside `extents`, which start `pad_before` after the first window does.
View count_taps(Builder& builder, const Shape& extents, const std::vector<PaddedAxis>& axes) {
  View counts = builder.integer(ElementType::I32, 1);
  for (size_t i = 0; i < axes.size(); ++i) {
    const View along = lower::count_taps(builder, {1, 1, extents[i], 1}, {{}, axes[i]});
    Shape shape(axes.size() + 2, 1);
    shape[i + 1] = element_count(along.shape);
    counts = builder.map("counts", ElementType::I32, std::multiplies(), counts, View{along.tensor, shape});
  }
  return element_count(counts.shape) == 1 ? View{counts.tensor, {}} : counts;
}

// The padding that the model gives is counted, and what rounding up adds is not.
View count_taps_with_padding(Builder& builder, Shape extents, const std::vector<PaddedAxis>& given,
                             std::vector<PaddedAxis> axes) {
  for (size_t i = 0; i < axes.size(); ++i) {
    extents[i] += std::exchange(axes[i].slide.pad_before, 0) + given[i].pad_after;
    axes[i].pad_after -= given[i].pad_after;
  }
  return count_taps(builder, extents, axes);
}

Value image_of(Node& node) {
  return reducible(node.builder, stored_in(node.builder, node.input(0), channels_last(node.input(0).rank())));
}

Value max_pool(Node& node) {
  const Value image = image_of(node);
  const std::vector<PaddedAxis> axes = round_up_if_asked(node, read_window(node, node.integers("kernel_shape")));
  return image.with_view(pool(node.builder, image.view, axes, ir::Reducer::Maximum));
}

Value average_pool(Node& node) {
  Builder& builder = node.builder;
  const Shape kernel = node.integers("kernel_shape");
  const std::vector<PaddedAxis> given = read_window(node, kernel);
  const std::vector<PaddedAxis> axes = round_up_if_asked(node, given);
  if (element_count(kernel) > ir::kMaxWindowTaps) fail("its window has more than {} taps", ir::kMaxWindowTaps);
  const Value image = summable(builder, image_of(node), element_count(kernel));
  const View sums = pool(builder, image.view, axes, ir::Reducer::Sum);
  const Shape extents(image.shape.begin() + 2, image.shape.end());
  const View terms = count_taps(builder, extents, axes);
  const View divisors = node.flag("count_include_pad") ? count_taps_with_padding(builder, extents, given, axes) : terms;
  return divide_sums(builder, image, sums, terms, divisors);
}

Value global_average_pool(Node& node) {
  return average(node.builder, node.input(0), axes_between(2, node.input(0).rank()));
}

Value global_max_pool(Node& node) {
  return extreme(node.builder, node.input(0), axes_between(2, node.input(0).rank()), ir::Reducer::Maximum);
}

constexpr auto kOperators = std::to_array<Operator>({
    {"AveragePool", Types::Floats, average_pool,
     "auto_pad ceil_mode count_include_pad dilations kernel_shape pads strides"},
    {"GlobalAveragePool", Types::Floats, global_average_pool},
    {"GlobalMaxPool", Types::Floats, global_max_pool},
    {"MaxPool", Types::Any, max_pool, "auto_pad ceil_mode dilations kernel_shape pads storage_order strides",
     "Without the indices"},
});

}  // namespace

std::span<const Operator> pooling_operators() { return kOperators; }

}  // namespace npu::onnx
