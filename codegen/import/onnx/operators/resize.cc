// Resizes one axis at a time. Which inputs each result reads, and with what weights, is worked out now.
#include "codegen/lower/resize.h"

#include <algorithm>
#include <cmath>

#include "codegen/import/onnx/operators.h"
#include "codegen/lower/movement.h"
#include "codegen/lower/positions.h"
#include "codegen/lower/shapes.h"

namespace npu::onnx {
namespace {

constexpr int64_t kMaxExtent = int64_t{1} << 20;
constexpr int64_t kMaxTaps = 256;

struct Axis {
  int axis = 0;
  int64_t extent = 1;  // Before and after.
  int64_t size = 1;
  float scale = 1;
  float crop_start = 0;  // As fractions of the input.
  float crop_end = 1;
};

int64_t checked_size(double size) {
  if (!(size >= 1 && size <= kMaxExtent)) fail("it resizes an axis to {} elements, not 1 to {}", size, kMaxExtent);
  return static_cast<int64_t>(size);
}

void apply_sizes(Node& node, const Shape& sizes, std::vector<Axis>& axes) {
  for (size_t i = 0; i < axes.size(); ++i) {
    axes[i].size = checked_size(static_cast<double>(sizes[i]));
    axes[i].scale = static_cast<float>(sizes[i]) / static_cast<float>(axes[i].extent);
  }
  const std::string_view policy = node.choice("keep_aspect_ratio_policy", {"stretch", "not_larger", "not_smaller"});
  if (policy == "stretch" || axes.empty()) return;
  const auto [least, greatest] = std::ranges::minmax(axes, {}, &Axis::scale);
  for (Axis& axis : axes) {
    axis.scale = policy == "not_larger" ? least.scale : greatest.scale;
    axis.size = checked_size(std::round(axis.scale * static_cast<float>(axis.extent)));
  }
}

// Upsample, and Resize in opset 10, take scales alone.
bool is_early(const Node& node) { return node.kind == "Upsample" || node.opset < 11; }

std::vector<Axis> read_axes(Node& node) {
  const Shape& shape = node.input(0).shape;
  std::vector<Axis> axes;
  for (const int64_t axis : node.has("axes") ? node.integers("axes") : natural_order(shape.size())) {
    const int resolved = lower::resolve_axis(axis, shape.size());
    if (std::ranges::count(axes, resolved, &Axis::axis) > 0) fail("it resizes axis {} twice", axis);
    axes.push_back({resolved, shape[resolved]});
  }
  const size_t scales_index = is_early(node) ? 1 : 2;
  const std::vector<float> scales =
      node.has_input(scales_index) ? node.known_floats(scales_index, "scales") : node.reals("scales");
  const Shape sizes = node.list("sizes", 3).value_or(Shape());
  if (scales.size() + sizes.size() != axes.size() || (!scales.empty() && !sizes.empty())) {
    fail("it has {} scales and {} sizes for {} axes", scales.size(), sizes.size(), axes.size());
  }
  if (!sizes.empty()) apply_sizes(node, sizes, axes);
  for (size_t i = 0; i < scales.size(); ++i) {
    axes[i].scale = scales[i];
    axes[i].size = checked_size(std::floor(scales[i] * static_cast<float>(axes[i].extent)));
  }
  return axes;
}

void read_crop(Node& node, std::vector<Axis>& axes) {
  const std::vector<float> region = node.known_floats(1, "a region");
  if (region.size() != 2 * axes.size() ||
      !std::ranges::all_of(region, [](float x) { return std::abs(x) < kMaxExtent; })) {
    fail("its region does not give a start and an end for each of {} axes", axes.size());
  }
  for (size_t i = 0; i < axes.size(); ++i) {
    axes[i].crop_start = region[i];
    axes[i].crop_end = region[i + axes.size()];
  }
}

// Where in the input a result lies. The steps are in floats, as ONNX Runtime's are: nearest pixels depend on them.
float locate(std::string_view mode, const Axis& axis, float position) {
  const auto extent = static_cast<float>(axis.extent);
  const auto size = static_cast<float>(axis.size);
  if (mode == "asymmetric") return position / axis.scale;
  if (mode == "tf_half_pixel_for_nn") return (position + 0.5F) / axis.scale;
  if (mode == "align_corners") return size == 1 ? 0 : position * (extent - 1) / (size - 1);
  if (mode == "tf_crop_and_resize") {
    if (size == 1) return 0.5F * (axis.crop_start + axis.crop_end) * (extent - 1);
    return axis.crop_start * (extent - 1) + position * (axis.crop_end - axis.crop_start) * (extent - 1) / (size - 1);
  }
  if (mode == "pytorch_half_pixel" && size == 1) return 0;
  const float shift = mode == "half_pixel_symmetric" ? extent / 2 * (1 - size / (axis.scale * extent)) : 0;
  return shift + (position + 0.5F) / axis.scale - 0.5F;
}

int64_t inside(float position, const Axis& axis) {
  return std::clamp<int64_t>(static_cast<int64_t>(position), 0, axis.extent - 1);
}

Shape nearest_positions(const Node& node, const Axis& axis, const std::vector<float>& places) {
  const std::string_view early_mode = axis.scale < 1 ? "ceil" : "floor";
  const std::string_view mode =
      is_early(node) ? early_mode
                     : node.choice("nearest_mode", {"round_prefer_floor", "round_prefer_ceil", "floor", "ceil"});
  Shape positions;
  for (const float place : places) {
    const float rest = place - std::floor(place);
    const bool goes_up = mode == "ceil"                ? rest > 0
                         : mode == "round_prefer_ceil" ? rest >= 0.5F
                                                       : mode != "floor" && rest > 0.5F;
    positions.push_back(inside(std::floor(place) + (goes_up ? 1 : 0), axis));
  }
  return positions;
}

std::vector<lower::Blend> linear_blends(const Axis& axis, const std::vector<float>& places) {
  std::vector<lower::Blend> blends;
  for (const float place : places) {
    const float low = std::floor(place);
    blends.push_back({inside(low, axis), inside(low + 1, axis), place - low});
  }
  return blends;
}

// Keys's cubic convolution kernel.
float cubic_weight(float distance, float a) {
  if (distance <= 1) return ((a + 2) * distance - (a + 3)) * distance * distance + 1;
  return distance < 2 ? (((distance - 5) * distance + 8) * distance - 4) * a : 0;
}

View along_axis(Builder& builder, const View& image, int axis, const std::vector<float>& values) {
  Shape shape(image.shape.size(), 1);
  shape[axis] = std::ssize(values);
  return builder.constant("weights", shape, values);
}

// Sums the taps of a kernel, which antialiasing widens when the axis shrinks.
View filter(Node& node, const View& image, int stored_axis, const Axis& axis, const std::vector<float>& places,
            bool is_cubic) {
  const float narrowing = node.flag("antialias") ? std::min(axis.scale, 1.0F) : 1;
  const float radius = std::ceil((is_cubic ? 2 : 1) / narrowing);
  if (2 * radius > kMaxTaps) throw Unsupported(format("with a filter of over {} taps", kMaxTaps));
  const float coefficient = node.real("cubic_coeff_a", -0.75F);
  const bool excludes_outside = node.flag("exclude_outside");
  const auto weigh = [&](float place, int tap) {
    const float position = std::floor(place) + static_cast<float>(tap);
    if (excludes_outside && static_cast<float>(inside(position, axis)) != position) return 0.0F;
    const float distance = std::abs(position - place) * narrowing;
    return is_cubic ? cubic_weight(distance, coefficient) : std::max(1 - distance, 0.0F);
  };
  const int reach = static_cast<int>(radius);
  lower::expect_listable(std::ssize(places) * 2 * reach);
  std::vector<float> totals(places.size());
  for (size_t i = 0; i < places.size(); ++i) {
    for (int tap = 1 - reach; tap <= reach; ++tap) totals[i] += weigh(places[i], tap);
  }
  View sum = node.builder.number(0);
  for (int tap = 1 - reach; tap <= reach; ++tap) {
    Shape positions;
    std::vector<float> weights;
    for (size_t i = 0; i < places.size(); ++i) {
      positions.push_back(inside(std::floor(places[i]) + static_cast<float>(tap), axis));
      weights.push_back(weigh(places[i], tap) / totals[i]);
    }
    const View picked = lower::pick(node.builder, image, stored_axis, positions);
    const auto accumulate = [](Term so_far, Term x, Term weight) { return so_far + x * weight; };
    sum = node.builder.map("filtered", ElementType::F32, accumulate, sum, picked,
                           along_axis(node.builder, image, stored_axis, weights));
  }
  return sum;
}

View fill_outside(Node& node, const View& image, int stored_axis, const Axis& axis, const std::vector<float>& places) {
  std::vector<float> is_outside;
  is_outside.reserve(places.size());
  for (const float place : places)
    is_outside.push_back(place < 0 || place > static_cast<float>(axis.extent - 1) ? 1 : 0);
  const float fill = node.real("extrapolation_value", 0);
  return node.builder.map(
      "cropped", ElementType::F32, [&](Term x, Term outside) { return select(outside, fill, x); }, image,
      along_axis(node.builder, image, stored_axis, is_outside));
}

std::string_view read_transformation(const Node& node) {
  if (is_early(node)) return "asymmetric";
  return node.choice("coordinate_transformation_mode",
                     {"half_pixel", "half_pixel_symmetric", "pytorch_half_pixel", "align_corners", "asymmetric",
                      "tf_half_pixel_for_nn", "tf_crop_and_resize"});
}

Value resize(Node& node) {
  Builder& builder = node.builder;
  const std::string_view mode = node.choice("mode", {"nearest", "linear", "bilinear", "cubic"});
  const std::string_view transformation = read_transformation(node);
  const bool crops = transformation == "tf_crop_and_resize";
  Value image = settled(builder, movable(builder, node.input(0)));
  if (mode != "nearest" || crops) {
    if (!is_float(node.input_type(0)))
      throw Unsupported(format("of {}, unless to the nearest pixel", name(node.input_type(0))));
    image = decoded(builder, image);
  }
  std::vector<Axis> axes = read_axes(node);
  if (crops) read_crop(node, axes);
  for (const Axis& axis : axes) {
    if (axis.scale == 1 && axis.crop_start == 0 && axis.crop_end == 1) continue;
    std::vector<float> places(axis.size);
    for (int64_t i = 0; i < axis.size; ++i) places[i] = locate(transformation, axis, static_cast<float>(i));
    const int stored = image.stored_axis(axis.axis);
    View view;
    if (mode == "nearest") {
      view = lower::pick(builder, image.view, stored, nearest_positions(node, axis, places));
    } else if (mode == "cubic" || (node.flag("antialias") && axis.scale < 1)) {
      view = filter(node, image.view, stored, axis, places, mode == "cubic");
    } else {
      view = lower::interpolate(builder, image.view, stored, linear_blends(axis, places));
    }
    image = image.with_view(crops ? fill_outside(node, view, stored, axis, places) : view);
  }
  return image;
}

constexpr auto kOperators = std::to_array<Operator>({
    {"Resize", Types::Any, resize,
     "antialias axes coordinate_transformation_mode cubic_coeff_a exclude_outside extrapolation_value "
     "keep_aspect_ratio_policy mode nearest_mode",
     "Nearest, linear and cubic; integers only to the nearest"},
    {"Upsample", Types::Any, resize, "mode scales", "As Resize"},
});

}  // namespace

std::span<const Operator> resize_operators() { return kOperators; }

}  // namespace npu::onnx
