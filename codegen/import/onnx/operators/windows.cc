#include "codegen/import/onnx/operators/windows.h"

#include <algorithm>

#include "codegen/ir/verify.h"

namespace npu::onnx {

Shape read_per_axis(const Node& node, std::string_view attribute, size_t count, int64_t otherwise) {
  Shape values = node.integers(attribute);
  if (values.empty()) values.assign(count, otherwise);
  const auto is_sane = [](int64_t value) { return Interval{0, ir::kMaxWindowExtent}.contains(value); };
  if (values.size() != count || !std::ranges::all_of(values, is_sane)) {
    fail("its {} are {}, not {} numbers from 0 to {}", attribute, to_string(values), count, ir::kMaxWindowExtent);
  }
  return values;
}

std::string_view read_auto_pad(const Node& node) {
  return node.choice("auto_pad", {"NOTSET", "VALID", "SAME_UPPER", "SAME_LOWER"});
}

std::vector<lower::PaddedAxis> read_explicit_window(const Node& node, const Shape& kernel) {
  const size_t count = kernel.size();
  if (count == 0 || node.input(0).rank() != count + 2) {
    fail("a window of {} does not go with an input of {}", to_string(kernel), to_string(node.input(0).shape));
  }
  const Shape strides = read_per_axis(node, "strides", count, 1);
  const Shape dilations = read_per_axis(node, "dilations", count, 1);
  const Shape pads = read_auto_pad(node) == "NOTSET" ? read_per_axis(node, "pads", 2 * count, 0) : Shape(2 * count);
  std::vector<lower::PaddedAxis> axes;
  for (size_t i = 0; i < count; ++i) {
    axes.push_back({{kernel[i], strides[i], dilations[i], pads[i]}, pads[i + count]});
    ir::verify(axes.back().slide);
  }
  return axes;
}

std::vector<lower::PaddedAxis> read_window(const Node& node, const Shape& kernel) {
  std::vector<lower::PaddedAxis> axes = read_explicit_window(node, kernel);
  const std::string_view mode = read_auto_pad(node);
  for (size_t i = 0; mode.starts_with("SAME") && i < axes.size(); ++i) {
    axes[i] = lower::pad_same(axes[i].slide, node.input(0).shape[i + 2]);
    if (mode == "SAME_LOWER") std::swap(axes[i].slide.pad_before, axes[i].pad_after);
  }
  return axes;
}

}  // namespace npu::onnx
