// Most of the time of a small layer goes on its rescale, which rounds twice. With the multiplier and the shift known,
// both roundings become one addend: for a shift right by s,
//
//   rescale(x) = (x * multiplier + 2^30 + 2^(30 + s) - (x < 0 ? 2^31 : 0)) >> (31 + s)
//
// The last term drops out where a ReLU or saturation makes all negative results alike. A rescale that rounds once has
// only the addend 2^(30 + s).
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "codegen/highway/kernels/plans.h"
#include "codegen/ir/graph.h"

namespace npu::highway {

// For each i32 node, the values that matter: all below them are as good as the least, and all above as the greatest.
std::vector<Interval> node_windows(const ir::Expression& expression, ElementType output,
                                   std::span<const Interval> ranges);

// The window that an addition of a constant or a clamp, whose own is `window`, allows its first argument.
std::optional<Interval> argument_window(const ir::Expression& expression, const ir::Node& node, Interval window,
                                        std::span<const Interval> ranges);

// rescale(x << left, multiplier, shift). The multipliers and shifts are one for all columns, or one for each.
struct Rescale {
  Interval x;
  int32_t left = 0;
  std::span<const ir::Value> multipliers;
  std::span<const ir::Value> shifts;
  bool rounds_twice = true;
  Interval window;  // Of the result.
};

struct ScalingPlan {
  std::vector<Scaling> groups;
  bool shifts_left = false;
  bool is_signed = false;
  bool has_lines = false;
};

// Nothing if the short form might not be exact.
std::optional<ScalingPlan> plan_scaling(const Rescale& rescale);

}  // namespace npu::highway
