// What the sweeps are written with: a graph under construction, and the random choices that go into it.
#pragma once

#include "support/base/random.h"
#include "tests/codegen/cases.h"

namespace npu::testing {

struct CaseMaker {
  std::string name;
  int index = 0;  // Of the case in its sweep, for sweeps that go through a list.
  Random random;
  ir::Graph graph;

  std::string fresh_name() const;
  const Shape& shape(ir::TensorId id) const { return graph[id].type.shape; }

  ir::TensorId input(const TensorType& type, std::optional<Quantization> quantization = std::nullopt);
  ir::TensorId constant(const TensorType& type, Interval range);
  ir::TensorId constant(const TensorType& type);  // Of any values, but floats are finite.
  void output(ir::TensorId id) { graph.outputs.push_back(id); }

  // Any value of `range`. Small magnitudes are as likely as large ones where the range is wide.
  int64_t any_value(Interval range);
  // At or next to an end of `range`, zero or a power of two.
  int64_t extreme_value(Interval range);

  // The same two for a whole type. Any float is of modest size; an extreme one may be a tie, a denormal or a NaN.
  ir::Value any_value(ElementType type);
  ir::Value extreme_value(ElementType type);

  // An extent of at most `limit` that is often at or next to a vector's or a tile's.
  int64_t awkward_extent(int64_t limit);
  // `shape` with some extents replaced by 1.
  Shape broadcast_from(Shape shape);

  Case finish() &&;
};

struct Sweep {
  std::string_view name;
  int count;
  void (*make)(CaseMaker&);
};

std::span<const Sweep> lowered_sweeps();  // Through the lowerings, as a model's operators come.
std::span<const Sweep> shared_sweeps();   // Through those that all frameworks share: moves, sums and floats.
std::span<const Sweep> raw_sweeps();      // Straight in the IR, with all that it allows.

}  // namespace npu::testing
