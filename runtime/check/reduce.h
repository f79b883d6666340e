// Shrinks a case that fails to a small one that still does: fewer operators, smaller shapes, shorter expressions and
// plainer inputs. It guesses freely, and keeps a guess only if that is a valid graph on which the fault shows.
#pragma once

#include <functional>

#include "runtime/check/check.h"

namespace npu::runtime {

// `verdict` is the target's on `failing`, and is bad.
Case reduce(const Case& failing, const Verdict& verdict, const Target& target, const RunOptions& options,
            CheckOptions check = {});

// The guesses that `reduce` makes.
namespace shrink {

// Only the operators that `keep` lists, in rising order. What the others made for them become inputs. `values` holds
// each tensor of the graph with its samples end to end, as `record_values` gives them.
Case keep_operators(const Case& test, std::span<const Bytes> values, std::span<const size_t> keep, bool keeps_states);
std::vector<Bytes> record_values(const Case& test, const RunOptions& options);

// Gives each tensor the shape that it is made or read with, so that equal extents belong together.
Case align_shapes(Case test);

struct Extent {
  int64_t size = 1;
  std::optional<size_t> axes_after;  // Unless it is given, any axis of that size is meant.

  auto operator<=>(const Extent&) const = default;
};

std::vector<Extent> list_extents(const ir::Graph& graph);

// Cuts every such extent to `size`, and crops the constants and the inputs to fit.
Case crop(Case test, const Extent& extent, int64_t size);

// Makes an earlier node the result of the last operator.
Case end_at_node(Case test, ir::NodeId node);

}  // namespace shrink
}  // namespace npu::runtime
