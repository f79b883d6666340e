#include "codegen/cuda/fold.h"

#include <numeric>

#include "codegen/cuda/window.h"

namespace npu::cuda {
namespace {

constexpr U32 kMostPixels = 16;
constexpr U32 kMostFilters = 256;  // After folding.
constexpr U32 kMostDepth = 256;    // Before folding. A deeper layer already spends its time multiplying.

bool can_fold(const ContractionShape& shape) {
  const Axis& axis = shape.window.columns;
  return shape.groups == 1 && shape.depth() <= kMostDepth && axis.dilation == 1 && axis.stride <= axis.taps &&
         axis.pad_before <= axis.taps;
}

Fold fold_pixels(ContractionShape shape, U32 pixels) {
  Window& window = shape.window;
  const Axis axis = window.columns;
  const U32 channels = window.channels;
  shape.fold = pixels;
  shape.filters *= pixels;
  if (is_pointwise(window)) {
    window.images /= pixels;
    window.channels *= pixels;
    return {shape, 0, channels};
  }

  // Lines and strides are whole numbers of the new channels, so that each of those lies all inside or all outside.
  const U32 stride_bytes = axis.stride * channels;
  const U32 widest = std::gcd(std::gcd(axis.input * channels, pixels * stride_bytes), kWidestAccessBytes);
  const U32 unit = channels % widest == 0 ? channels : widest;
  const U32 pad_before = divide_up(axis.pad_before * channels, unit);
  const U32 lead_bytes = pad_before * unit - axis.pad_before * channels;
  const U32 taps = divide_up(lead_bytes + (pixels - 1) * stride_bytes + axis.taps * channels, unit);
  window.channels = unit;
  window.columns = make_axis({.taps = taps, .stride = pixels * stride_bytes / unit, .pad_before = pad_before},
                             axis.input * channels / unit, axis.output / pixels);
  return {shape, lead_bytes, stride_bytes};
}

}  // namespace

std::vector<Fold> list_folds(const ContractionShape& shape) {
  std::vector<Fold> folds = {{shape}};
  if (!can_fold(shape)) return folds;
  const U32 line_pixels = is_pointwise(shape.window) ? shape.window.images : shape.window.columns.output;
  for (U32 pixels = 1; pixels <= kMostPixels && (pixels == 1 || pixels * shape.filters <= kMostFilters); ++pixels) {
    if (line_pixels % pixels == 0) folds.push_back(fold_pixels(shape, pixels));
  }
  return folds;
}

}  // namespace npu::cuda
