// Kernels see an operator's results as a matrix, and work along its rows a vector at a time. This decides how a
// broadcast side input is read in that view.
#pragma once

#include <optional>
#include <vector>

#include "codegen/highway/builder.h"

namespace npu::highway {

// The longest rows along which each of the operator's side inputs stays the same, advances one by one, or is a
// constant that repeats. A whole number of them makes `unit` results: all of them, or a row of an image.
int64_t longest_rows(const ir::Graph& graph, const ir::Operator& op, int64_t unit);

// Whether an operator that makes an image surely needs none of its side inputs written out.
bool reads_sides_in_place(const ir::Graph& graph, const ir::Operator& op);

// Whether a map that runs alone reads the side input where it is, in whole rows of `columns`.
bool reads_by_rows(const ir::Graph& graph, const ir::Operator& op, const ir::View& side, int64_t columns);

// Of a constant whose rows are all alike: its one value, or a value for each column. Otherwise empty.
std::vector<ir::Value> column_values(const ir::Graph& graph, const ir::View& side, const Shape& shape, int64_t columns);

enum class Access { Scalar, ByRow, ByColumn, ByElement };

// Each of a side's `period` rows serves `repeat` rows of results, and then they start again.
struct RowPattern {
  int64_t repeat;
  int64_t period;
};

struct SideInput {
  Address address;
  Access access;
  std::optional<RowPattern> rows;   // Nothing if it has a row for each of the results', or just one.
  std::optional<ir::Gather> picks;  // Then the address is that of the gather's input.
};

// May add a step that writes the side input out in full.
SideInput prepare_side(Builder& builder, const ir::View& side, const Shape& shape, int64_t columns);

}  // namespace npu::highway
