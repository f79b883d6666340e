#include "codegen/highway/reduction.h"

#include "codegen/highway/copies.h"
#include "codegen/highway/fusion.h"
#include "support/base/format.h"

namespace npu::highway {
namespace {

// The arguments that both kernels start with: the reducer, the type of a lane, and that of an element.
std::string spell(ir::Reducer reducer, Encoding input) {
  constexpr std::string_view kReducers[] = {"Sum", "Minimum", "Maximum"};
  return format("{}, {}, {}", kReducers[static_cast<int>(reducer)],
                stored_type({element_type(ir::lane_of(input.type))}), stored_type(input));
}

int64_t count_parts(const Builder& builder, const ir::Operator& op, int64_t taps) {
  return builder.count_parts(estimate_expression_cycles(op) +
                             static_cast<double>(element_count(op.shape) * taps) / kColumnGroup);
}

PoolingAxis plan_axis(Builder& builder, const ir::WindowAxis& axis, int64_t input_extent, int64_t output_extent) {
  std::vector<Taps> taps(output_extent);
  for (int64_t position = 0; position < output_extent; ++position) {
    const int64_t start = position * axis.stride - axis.pad_before;
    const int64_t skipped = axis.taps_before(-start);
    const int64_t count = axis.taps_before(input_extent - start) - skipped;
    taps[position] = {count > 0 ? start + skipped * axis.dilation : 0, count};
  }
  return {input_extent, axis.dilation, builder.list(taps)};
}

// The core's input lies at `input`, and `results` is the operator's shape with the four dimensions of pooling.
void write_pooling(Builder& builder, const ir::Operator& op, const ir::Pooling& core, Address input,
                   const Shape& results) {
  const Shape& shape = core.input.shape;
  const Encoding encoding = builder.encoding(core.input.tensor);
  const Pooling plan = {.input = input,
                        .input_offset = encoding.offset,
                        .batch = shape[0],
                        .rows = plan_axis(builder, core.rows, shape[1], results[1]),
                        .columns = plan_axis(builder, core.columns, shape[2], results[2]),
                        .channels = shape[3]};
  const int64_t taps = core.rows.taps * core.columns.taps;
  const int64_t vectors = count_tile_vectors(op, plan.channels, taps);
  const int64_t parts = std::min(count_parts(builder, op, taps), std::max(shape[0], results[1]));
  write_fused(builder, op, {plan.channels, vectors}, [&](const FusedExpression& expression) {
    builder.add_step(format("pool<{}, {}, {}>", spell(core.reducer, encoding), vectors, expression.type), plan, parts,
                     expression.arguments);
  });
}

void write_runs(Builder& builder, const ir::Operator& op, const ir::Reduction& core) {
  const Encoding encoding = builder.encoding(core.input.tensor);
  const Runs plan = {builder.tensor(core.input.tensor), encoding.offset, core.input.shape[0], core.input.shape[1]};
  write_fused(builder, op, {plan.count}, [&](const FusedExpression& expression) {
    builder.add_step(format("reduce_runs<{}, {}>", spell(core.reducer, encoding), expression.type), plan,
                     count_parts(builder, op, plan.length), expression.arguments);
  });
}

}  // namespace

void write_core(Builder& builder, const ir::Operator& op, const ir::Pooling& core) {
  write_pooling(builder, op, core, builder.tensor(core.input.tensor), op.shape);
}

void write_core(Builder& builder, const ir::Operator& op, const ir::Reduction& core) {
  const ElementType type = builder.element(core.input);
  const int64_t length = core.input.shape[1];
  int64_t outer = core.input.shape[0];
  int64_t inner = core.input.shape[2];
  const bool allows_any_order =
      ir::lane_of(type) == ir::Lane::I32 || (type == ElementType::F32 && core.reducer != ir::Reducer::Sum);
  const bool fills_lanes = type == ElementType::F32 && outer >= kColumnGroup;
  if (inner == 1 && length >= kColumnGroup && (allows_any_order || fills_lanes)) {
    write_runs(builder, op, core);
    return;
  }
  Address input = builder.tensor(core.input.tensor);
  if (inner == 1) {  // Each run gets a lane of its own, which takes its elements in order.
    input = write_transpose(builder, input, {type, {1, outer, length}});
    std::swap(outer, inner);
  }
  const ir::Pooling whole_rows = {{core.input.tensor, {outer, 1, length, inner}}, {}, {.taps = length}, core.reducer};
  write_pooling(builder, op, whole_rows, input, {outer, 1, 1, inner});
}

}  // namespace npu::highway
