#include "codegen/highway/sides.h"

#include <algorithm>

#include "codegen/highway/copies.h"

namespace npu::highway {
namespace {

constexpr int64_t kShortestRows = 8;  // With shorter ones, it is quicker to write the side inputs out in full.

// Whether the side's elements repeat, in order, all through the results.
bool is_periodic(const Shape& side, const Shape& shape) {
  const auto first = std::ranges::find_if(side, [](int64_t extent) { return extent > 1; });
  return std::equal(first, side.end(), shape.begin() + (first - side.begin()));
}

// Both shapes have only the axes that pick a row. Nothing if the side skips one that lies between two of its own.
std::optional<RowPattern> find_row_pattern(const Shape& side, const Shape& shape) {
  const auto is_spread = [](int64_t extent) { return extent > 1; };
  const auto end = std::find_if(side.rbegin(), side.rend(), is_spread).base();
  const Shape leading(side.begin(), end);
  if (!is_periodic(leading, shape)) return std::nullopt;
  return RowPattern{element_count({shape.begin() + std::ssize(leading), shape.end()}), element_count(leading)};
}

// Leaves the address to the caller.
std::optional<SideInput> read_in_place(const Shape& side, const Shape& shape, int64_t columns) {
  const int64_t count = element_count(side);
  if (side == shape) return SideInput{.access = Access::ByElement};
  if (count == 1) return SideInput{.access = Access::Scalar};
  if (count == columns && is_periodic(side, shape)) return SideInput{.access = Access::ByColumn};

  int64_t split = std::ssize(shape);  // The first axis of the columns.
  int64_t spanned = 1;
  while (spanned < columns) spanned *= shape[--split];
  const int64_t in_row = element_count({side.begin() + split, side.end()});
  if (spanned != columns || (in_row != 1 && in_row != columns)) return std::nullopt;
  const Shape rows(shape.begin(), shape.begin() + split);
  const std::optional<RowPattern> pattern = find_row_pattern({side.begin(), side.begin() + split}, rows);
  if (!pattern) return std::nullopt;
  return SideInput{.access = in_row == 1 ? Access::ByRow : Access::ByElement,
                   .rows = pattern->period == element_count(rows) ? std::nullopt : pattern};
}

Address expand(Builder& builder, const ir::View& side, const Shape& shape) {
  ir::Piece piece = {side, Shape(shape.size()), shape, ir::row_major_strides(side.shape)};
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    if (side.shape[axis] == 1) piece.strides[axis] = 0;
  }
  const plan::Copy copy = plan::list_copies({.core = ir::Move{{piece}}, .shape = shape}).front();
  const int64_t size = byte_size(builder.element(side));
  const Address expanded = builder.scratch(element_count(shape) * size);
  write_copy(builder, builder.tensor(side.tensor), expanded, size, copy.axes);
  return expanded;
}

int64_t longest_unbroken_rows(const ir::Operator& op) {
  const auto suits = [&](const ir::Node& node, int64_t first_axis) {
    if (node.opcode != ir::Opcode::Side) return true;
    const Shape& side = op.sides[node.value].shape;
    const Shape tail(side.begin() + first_axis, side.end());
    return element_count(tail) == 1 || std::ranges::equal(tail, std::span(op.shape).subspan(first_axis));
  };
  int64_t first_axis = 0;
  while (!std::ranges::all_of(op.expression.nodes, [&](const ir::Node& node) { return suits(node, first_axis); })) {
    ++first_axis;
  }
  return element_count({op.shape.begin() + first_axis, op.shape.end()});
}

// Whether the side input lets rows of `columns` be joined end to end.
bool lets_rows_join(const ir::Graph& graph, const ir::View& side, const Shape& shape, int64_t columns) {
  const int64_t count = element_count(side.shape);
  return count == 1 || side.shape == shape ||
         (graph[side.tensor].constant && is_periodic(side.shape, shape) && columns % count == 0);
}

}  // namespace

bool reads_sides_in_place(const ir::Graph& graph, const ir::Operator& op) {
  const int64_t channels = op.shape.back();
  const bool keeps_channels = std::holds_alternative<ir::Map>(op.core) && channels >= kShortestRows;  // As its rows.
  return std::ranges::all_of(op.expression.nodes, [&](const ir::Node& node) {
    if (node.opcode != ir::Opcode::Side) return true;
    const ir::View& side = op.sides[node.value];
    return lets_rows_join(graph, side, op.shape, channels) ||
           (keeps_channels && side.shape == Shape{1, 1, 1, channels});
  });
}

int64_t longest_rows(const ir::Graph& graph, const ir::Operator& op, int64_t unit) {
  constexpr int64_t kLongestJoinedRows = 256;  // Each constant is repeated that far.
  const int64_t columns = std::min(longest_unbroken_rows(op), unit);
  const auto allows_joining = [&](const ir::Node& node) {
    return node.opcode != ir::Opcode::Side || lets_rows_join(graph, op.sides[node.value], op.shape, columns);
  };
  if (!std::ranges::all_of(op.expression.nodes, allows_joining)) {
    return columns < kShortestRows && element_count(op.shape) > kLongestJoinedRows ? element_count(op.shape) : columns;
  }
  int64_t joined = std::max<int64_t>(kLongestJoinedRows / columns, 1);
  while (unit % (joined * columns) != 0) --joined;
  return joined * columns;
}

bool reads_by_rows(const ir::Graph& graph, const ir::Operator& op, const ir::View& side, int64_t columns) {
  if (columns != longest_rows(graph, op, element_count(op.shape))) return false;
  const std::optional<SideInput> input = read_in_place(side.shape, op.shape, columns);
  return input && input->access == Access::ByElement;
}

std::vector<ir::Value> column_values(const ir::Graph& graph, const ir::View& side, const Shape& shape,
                                     int64_t columns) {
  const ir::Tensor& tensor = graph[side.tensor];
  const int64_t count = element_count(side.shape);
  if (!tensor.constant || !is_periodic(side.shape, shape) || columns % count != 0) return {};
  std::vector<ir::Value> values(count == 1 ? 1 : columns);
  for (int64_t i = 0; i < std::ssize(values); ++i) {
    values[i] = ir::load_value(tensor.type.element, tensor.constant->data(), i % count);
  }
  return values;
}

SideInput prepare_side(Builder& builder, const ir::View& side, const Shape& shape, int64_t columns) {
  if (std::optional<SideInput> input = read_in_place(side.shape, shape, columns)) {
    const auto skipped = builder.skipped_gathers().find(side.tensor);
    if (skipped != builder.skipped_gathers().end()) input->picks = skipped->second.core;
    input->address = builder.tensor(input->picks ? input->picks->input.tensor : side.tensor);
    return *input;
  }
  return {expand(builder, side, shape), Access::ByElement};
}

}  // namespace npu::highway
