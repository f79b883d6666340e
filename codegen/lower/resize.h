// Linear interpolation along one axis. Frameworks differ in where a result's position lies in the input, so callers
// work that out; bilinear resizing is two calls, and nearest-neighbour resizing is `pick`.
#pragma once

#include "codegen/lower/builder.h"

namespace npu::lower {

// One result: `input[low] * (1 - fraction) + input[high] * fraction`. Both positions lie inside the axis.
struct Blend {
  int64_t low = 0;
  int64_t high = 0;
  float fraction = 0;
};

// What lies on both sides of each result, and the fractions in a shape that broadcasts to those.
struct Neighbors {
  View low;
  View high;
  View fractions;
};

Neighbors find_neighbors(Builder& builder, const View& input, int64_t axis, std::span<const Blend> blends);

// What is left of blends that give no share to another position.
View pick_lows(Builder& builder, const View& input, int64_t axis, std::span<const Blend> blends);

// `mix` works element by element. What it is given broadcasts together, though not always to the result's shape.
View blend_along(Builder& builder, const View& input, int64_t axis, std::span<const Blend> blends,
                 const std::function<View(const Neighbors&)>& mix);

// The input is of floats, and the axis gets one position for each blend.
View interpolate(Builder& builder, const View& input, int64_t axis, std::span<const Blend> blends);

}  // namespace npu::lower
