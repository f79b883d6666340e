// Pooling works on the stored values, which is why its input and its result must share their quantization.
#include <algorithm>
#include <cmath>

#include "codegen/ir/verify.h"
#include "codegen/lower/old_builder.h"
#include "support/base/diagnostic.h"

namespace npu::lower {
namespace {

ir::Operator pool(const ir::Graph& graph, ir::TensorId input, const Window& window, ir::Reducer reducer,
                  const Result& result) {
  constexpr double kScaleTolerance = 1e-6;  // TFLite Micro's.
  const Quantization from = graph[input].quantization.value();
  const Quantization to = result.quantization;
  if (std::abs(from.scale - to.scale) > kScaleTolerance || from.zero_point != to.zero_point) {
    fail("its input has scale {} and zero point {}, but its result has {} and {}", from.scale, from.zero_point,
         to.scale, to.zero_point);
  }
  return start_core(ir::Pooling{whole(graph, input), window.rows.slide, window.columns.slide, reducer},
                    slide_over(graph[input].type.shape, window));
}

// For each position along an axis, how many taps fall inside the input; just one number if that is the same for all.
std::vector<int32_t> count_taps_inside(const ir::WindowAxis& axis, int64_t extent, int64_t positions) {
  std::vector<int32_t> counts(positions);
  for (int64_t position = 0; position < positions; ++position) {
    const int64_t start = position * axis.stride - axis.pad_before;
    counts[position] = axis.taps_before(extent - start) - axis.taps_before(-start);
  }
  if (std::ranges::count(counts, counts[0]) == positions) counts.resize(1);
  return counts;
}

}  // namespace

ir::TensorId average_pool(ir::Graph& graph, ir::TensorId input, const Window& window, const Result& result) {
  ir::Operator op = pool(graph, input, window, ir::Reducer::Sum, result);
  const ir::NodeId sum = op.expression.result();
  const Shape shape = op.shape;
  ir::verify(TensorType{ElementType::I32, shape});  // There may be as many counts as sums.
  const std::vector<int32_t> rows = count_taps_inside(window.rows.slide, graph[input].type.shape[1], shape[1]);
  const std::vector<int32_t> columns = count_taps_inside(window.columns.slide, graph[input].type.shape[2], shape[2]);
  std::vector<int32_t> counts;
  for (const int32_t height : rows) {
    for (const int32_t width : columns) counts.push_back(height * width);
  }

  OldBuilder builder(graph, result);
  const TensorType counts_type = {ElementType::I32, {1, std::ssize(rows), std::ssize(columns), 1}};
  const ir::NodeId count = counts.size() == 1 ? op.expression.constant(counts[0])
                                              : read_side(op, builder.constant("counts", counts_type, counts));
  op.expression.apply(ir::Opcode::DivideRounding, sum, count);
  return builder.finish(std::move(op), shape);
}

ir::TensorId max_pool(ir::Graph& graph, ir::TensorId input, const Window& window, const Result& result) {
  const ir::Operator op = pool(graph, input, window, ir::Reducer::Maximum, result);
  return OldBuilder(graph, result).finish(op, op.shape);
}

}  // namespace npu::lower
