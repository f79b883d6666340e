// A move as the plain strided copies that a back end makes, and the copies that need not be made at all.
//
// A slice that is contiguous can stay where it is, inside its input. The inputs of a concatenation can be made where
// they will end up, inside its output. Either way the two tensors share storage, and the copy is already in place.
#pragma once

#include <vector>

#include "codegen/ir/graph.h"

namespace npu::plan {

// Offsets and strides are in elements.
struct CopyAxis {
  int64_t extent = 1;
  int64_t from_stride = 1;
  int64_t to_stride = 1;
};

struct Copy {
  ir::TensorId input = 0;
  ir::TensorId output = 0;
  int64_t from = 0;
  int64_t to = 0;
  std::vector<CopyAxis> axes;  // Outermost first: at least one, and as few as can describe it.

  bool is_contiguous() const { return axes.size() == 1 && axes[0].from_stride == 1 && axes[0].to_stride == 1; }
};

// One for each piece. Any other core than a move has none.
std::vector<Copy> list_copies(const ir::Operator& op);

struct Storage {
  ir::TensorId owner = 0;  // The tensor itself, unless it lies inside another.
  int64_t offset_bytes = 0;
};

// For each tensor. Only those that live in the arena share storage: no constant, argument or result does. Each offset
// is a multiple of `alignment`.
std::vector<Storage> share_storage(const ir::Graph& graph, int64_t alignment);

// Those of the operator's copies that are not in place.
std::vector<Copy> list_copies(const ir::Graph& graph, const ir::Operator& op, std::span<const Storage> storage);

// For each owner that operators make, the operators from the first that writes it to the last that reads it.
std::vector<std::optional<Interval>> lifetimes(const ir::Graph& graph, std::span<const Storage> storage);

}  // namespace npu::plan
