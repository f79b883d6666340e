// The step that runs kernels/contraction-inl.h, which both of the cores that multiply come down to.
#pragma once

#include <optional>
#include <vector>

#include "codegen/highway/builder.h"
#include "codegen/highway/tiling.h"

namespace npu::highway {

// A contraction as the kernel takes it.
struct Problem {
  ir::Contraction core;
  Shape results;
  Address input;
  ElementType type;                  // Of the elements at `input`.
  std::optional<int64_t> turn_rows;  // In a group, the fewest rows of results that it makes at a time.
};

// All that is worked out for a problem before its input and its expression are known.
struct Layer {
  Band band;
  Tiling tiling;
  Filters filters;
  std::vector<int32_t> biases;  // For each column.
  int64_t most_steps = 0;       // Of any block. This and the next are for `WideCopies`.
  int64_t reach = 0;
};

Address padding_row(Builder& builder, const Problem& problem);

// Adds a `FusedExpression`'s biases to what each column's sum starts from.
std::vector<int32_t> add_biases(std::vector<int32_t> sums, std::span<const ir::Value> biases);

// Leaves the filters and the biases to the caller.
Layer plan_layer(const Problem& problem);

void write_layer(Builder& builder, const ir::Operator& op, const Problem& problem, const Layer& layer);

}  // namespace npu::highway
