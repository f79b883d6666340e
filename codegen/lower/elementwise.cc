// Operators that are one map.
#include <algorithm>

#include "codegen/lower/old_builder.h"
#include "codegen/lower/shapes.h"
#include "support/base/diagnostic.h"

namespace npu::lower {

// Both operands are brought to one scale, with enough extra bits that doing so loses nothing that shows in the result.
ir::TensorId add(ir::Graph& graph, ir::TensorId a, ir::TensorId b, const Result& result) {
  constexpr int kExtraBits = 20;
  const double common_scale = 2.0 * std::max(graph[a].quantization.value().scale, graph[b].quantization.value().scale);
  const Shape shape = broadcast(graph[a].type.shape, graph[b].type.shape);

  ir::Operator op = {.shape = shape.empty() ? Shape{1} : shape};
  const auto to_common_scale = [&](ir::TensorId id) {
    const Quantization from = *graph[id].quantization;
    ir::NodeId x = read_side(op, {id, with_rank(graph[id].type.shape, op.shape.size())});
    x = apply_constant(op, ir::Opcode::Subtract, x, from.zero_point);
    x = apply_constant(op, ir::Opcode::ShiftLeft, x, kExtraBits);
    return rescale(op, x, quantize_multiplier(from.scale / common_scale));
  };
  const ir::NodeId left = to_common_scale(a);
  const ir::NodeId right = to_common_scale(b);
  const ir::NodeId sum = op.expression.apply(ir::Opcode::Add, left, right);
  const Multiplier to_result = quantize_multiplier(common_scale / (1 << kExtraBits) / result.quantization.scale);
  apply_constant(op, ir::Opcode::Add, rescale(op, sum, to_result), result.quantization.zero_point);
  return OldBuilder(graph, result).finish(std::move(op), shape);
}

ir::TensorId reshape(ir::Graph& graph, ir::TensorId input, const Shape& shape, const Result& result) {
  const Shape& from = graph[input].type.shape;
  if (element_count(from) != element_count(shape))
    fail("{} cannot be reshaped to {}", to_string(from), to_string(shape));
  return OldBuilder(graph, result).finish(start_map({input, {element_count(shape)}}), shape);
}

}  // namespace npu::lower
