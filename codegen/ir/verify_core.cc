// The rules for each kind of core.
#include <algorithm>

#include "codegen/ir/verify.h"
#include "support/base/diagnostic.h"

namespace npu::ir {
namespace {

void expect_rank(std::string_view what, const Shape& shape, size_t rank) {
  if (shape.size() != rank) fail("the shape of its {} is {}, not one of {} dimensions", what, to_string(shape), rank);
}

void expect_shape(std::string_view what, const Shape& shape, const Shape& wanted) {
  if (shape != wanted) fail("the shape of its {} is {}, not {}", what, to_string(shape), to_string(wanted));
}

template <typename WindowedCore>
void verify_window(const WindowedCore& core, const Shape& results) {
  expect_rank("input", core.input.shape, 4);
  expect_rank("results", results, 4);
  verify(core.rows);
  verify(core.columns);
  if (core.rows.taps * core.columns.taps > kMaxWindowTaps) {
    fail("its window has {} x {} taps, and the limit is {} in all", core.rows.taps, core.columns.taps, kMaxWindowTaps);
  }
}

void verify_zero_point(const Tensor& tensor, int32_t zero_point) {
  const ElementType type = tensor.type.element;
  const Interval allowed = byte_size(type) == 1 ? value_range(type) : Interval{};
  if (!allowed.contains(zero_point)) {
    fail("the zero point of '{}' is {}, which is outside [{}, {}]", tensor.name, zero_point, allowed.min, allowed.max);
  }
}

template <typename MultiplyingCore>
void verify_factors(const Graph& graph, const MultiplyingCore& core) {
  const ElementType input = graph[core.input.tensor].type.element;
  const ElementType weights = graph[core.weights.tensor].type.element;
  if (is_float(input) ? weights != input : byte_size(input) > 2 || byte_size(weights) > 1) {
    fail("it cannot multiply {} by weights of {}", name(input), name(weights));
  }
  verify_zero_point(graph[core.input.tensor], core.input_zero);
  verify_zero_point(graph[core.weights.tensor], core.weight_zero);
}

void verify_core(const Graph&, const Map&, const Shape& results) {
  if (results.empty()) fail("the shape of its results has no dimensions");
}

void verify_core(const Graph& graph, const Contraction& core, const Shape& results) {
  verify_window(core, results);
  verify_factors(graph, core);
  if (!graph[core.weights.tensor].constant) fail("its weights are not constant");
  const int64_t channels = core.input.shape[3];
  const int64_t filters = results[3];
  if (core.groups < 1 || channels % core.groups != 0 || filters % core.groups != 0) {
    fail("{} channels and {} filters do not split into {} groups", channels, filters, core.groups);
  }
  expect_shape("weights", core.weights.shape, {filters, core.rows.taps, core.columns.taps, channels / core.groups});
  expect_shape("results", results, {core.input.shape[0], results[1], results[2], filters});
}

void verify_core(const Graph& graph, const Product& core, const Shape& results) {
  expect_rank("input", core.input.shape, 3);
  expect_rank("results", results, 3);
  verify_factors(graph, core);
  const int64_t batch = core.input.shape[0];
  const int64_t depth = core.input.shape[2];
  expect_shape("weights", core.weights.shape,
               core.transposed ? Shape{batch, results[2], depth} : Shape{batch, depth, results[2]});
  expect_shape("results", results, {batch, core.input.shape[1], results[2]});
}

void verify_core(const Graph& graph, const Pooling& core, const Shape& results) {
  if (graph[core.input.tensor].type.element == ElementType::I64) fail("it cannot pool i64");
  verify_window(core, results);
  expect_shape("results", results, {core.input.shape[0], results[1], results[2], core.input.shape[3]});
}

void verify_core(const Graph&, const Reduction& core, const Shape& results) {
  expect_rank("input", core.input.shape, 3);
  expect_shape("results", results, {core.input.shape[0], 1, core.input.shape[2]});
}

void verify_piece(const Piece& piece, const Shape& results) {
  expect_rank("origin", piece.origin, results.size());
  expect_rank("extents", piece.extents, results.size());
  expect_rank("strides", piece.strides, results.size());
  const Interval elements = {0, element_count(piece.input.shape) - 1};
  if (!elements.contains(piece.offset)) fail("it starts outside its input");
  Interval read = {piece.offset, piece.offset};
  for (size_t axis = 0; axis < results.size(); ++axis) {
    const int64_t extent = piece.extents[axis];
    if (extent < 1 || !Interval{0, results[axis] - extent}.contains(piece.origin[axis])) {
      fail("{} at {} does not lie inside {}", to_string(piece.extents), to_string(piece.origin), to_string(results));
    }
    const int64_t stride = piece.strides[axis];
    if (!Interval{-kMaxTensorBytes, kMaxTensorBytes}.contains(stride)) fail("a stride of {} is too long", stride);
    (stride < 0 ? read.min : read.max) += (extent - 1) * stride;
  }
  if (!elements.contains(read)) fail("it reads elements {} to {} of only {}", read.min, read.max, elements.max + 1);
}

bool overlap(const Piece& a, const Piece& b) {
  for (size_t axis = 0; axis < a.origin.size(); ++axis) {
    if (a.origin[axis] >= b.origin[axis] + b.extents[axis] || b.origin[axis] >= a.origin[axis] + a.extents[axis])
      return false;
  }
  return true;
}

// Grows `box` until it holds the piece.
void enclose(Piece& box, const Piece& piece) {
  for (size_t axis = 0; axis < box.origin.size(); ++axis) {
    const int64_t end = std::max(box.origin[axis] + box.extents[axis], piece.origin[axis] + piece.extents[axis]);
    box.origin[axis] = std::min(box.origin[axis], piece.origin[axis]);
    box.extents[axis] = end - box.origin[axis];
  }
}

void verify_core(const Graph& graph, const Move& core, const Shape& results) {
  verify_core(graph, Map{}, results);
  if (core.pieces.size() > kMaxPieces) fail("it has {} pieces, and the limit is {}", core.pieces.size(), kMaxPieces);
  int64_t covered = 0;
  Piece earlier;  // A box around the pieces so far. Each part of a concatenation lies outside it.
  for (size_t i = 0; i < core.pieces.size(); ++i) {
    with_context(format("piece {}", i), [&] { verify_piece(core.pieces[i], results); });
    if (i == 0) earlier = core.pieces[0];
    for (size_t j = 0; j < i && overlap(core.pieces[i], earlier); ++j) {
      if (overlap(core.pieces[i], core.pieces[j])) fail("pieces {} and {} overlap", j, i);
    }
    enclose(earlier, core.pieces[i]);
    covered += element_count(core.pieces[i].extents);
  }
  if (covered != element_count(results)) fail("its pieces cover {} of {} elements", covered, element_count(results));
}

void verify_core(const Graph& graph, const Gather& core, const Shape& results) {
  expect_rank("input", core.input.shape, 3);
  expect_rank("indices", core.indices.shape, 1);
  const ElementType indices = graph[core.indices.tensor].type.element;
  if (indices != ElementType::I32) fail("its indices are {}, not i32", name(indices));
  expect_shape("results", results, {core.input.shape[0], core.indices.shape[0], core.input.shape[2]});
}

}  // namespace

void verify(const Graph& graph, const Core& core, const Shape& results) {
  std::visit([&](const auto& kind) { verify_core(graph, kind, results); }, core);
}

}  // namespace npu::ir
