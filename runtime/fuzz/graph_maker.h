// A graph under construction, and the random choices that go into it.
#pragma once

#include <span>
#include <string>

#include "codegen/ir/graph.h"
#include "runtime/check/case.h"
#include "runtime/check/random_values.h"

namespace npu::fuzz {

using runtime::Case;

struct GraphMaker {
  std::string name;  // Its tensors' and operators' names start with it.
  Random random;
  ir::Graph graph;

  std::string fresh_name() const;
  const Shape& shape(ir::TensorId id) const { return graph[id].type.shape; }
  ElementType type(const ir::View& view) const { return graph[view.tensor].type.element; }
  ir::View whole(ir::TensorId id) const { return {id, shape(id)}; }

  ir::TensorId input(const TensorType& type, std::optional<Quantization> quantization = std::nullopt);
  ir::TensorId constant(const TensorType& type, Interval range);
  ir::TensorId constant(const TensorType& type);  // Of any values, but floats are finite.
  ir::TensorId emit(ir::Operator op, ElementType type);
  void output(ir::TensorId id) { graph.outputs.push_back(id); }

  // Starts a state with any initial value, and returns its `before`. Its `after` is the caller's to set.
  ir::TensorId state(const TensorType& type);

  // An input, a constant, or now and then a tensor that the graph has already.
  ir::View operand(const TensorType& type);

  int64_t any_value(Interval range) { return runtime::any_value(random, range); }
  ir::Value any_value(ElementType type) { return runtime::any_value(random, type); }
  int64_t extreme_value(Interval range) { return runtime::extreme_value(random, range); }
  ir::Value extreme_value(ElementType type) { return runtime::extreme_value(random, type); }

  // An extent of at most `limit` that is often at or next to a vector's or a tile's.
  int64_t awkward_extent(int64_t limit);
  // `shape` with some extents replaced by 1.
  Shape broadcast_from(Shape shape);
  // A shape of that rank with as many elements.
  Shape any_factors(int64_t count, size_t rank);

  // Verifies the graph, and gives it two samples: one of any values, and one mostly of extremes.
  Case finish() &&;
};

// The cases side by side in one graph, for targets whose time goes on compiling.
Case merge(std::span<const Case> cases);

}  // namespace npu::fuzz
