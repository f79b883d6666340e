// A quantized addition rescales each of two bytes, adds them, and rescales the sum: some 25 instructions. Most often a
// plane in floats rounds to the very same results:
//
//   round_to_even(fma(float(y), y_slope, fma(float(x), x_slope, intercept)))
//
// Each plane is checked on every pair of inputs.
#pragma once

#include <array>
#include <optional>
#include <span>

#include "codegen/ir/expression.h"

namespace npu::highway {

struct Plane {
  std::array<ir::NodeId, 2> inputs{};  // x and y.
  std::array<float, 2> slopes{};
  float intercept = 0;
};

// A plane that gives node `result`, or where that lies outside `window`, any value on the same side. It takes each
// input less its entry of `offsets`.
std::optional<Plane> fit_plane(const ir::Expression& expression, ir::NodeId result, Interval window,
                               std::span<const Interval> ranges, std::span<const int32_t> offsets);

}  // namespace npu::highway
