// Nothing here is tuned: it is kept slow enough to be plainly right.
#include "codegen/reference/cores.h"

#include <algorithm>
#include <numeric>

#include "support/arithmetic/scalar.h"
#include "support/base/diagnostic.h"

namespace npu::reference {
namespace {

struct Operands {
  const ir::Graph& graph;
  const Contents& contents;
  ir::Lane lane;  // Of the core's result.

  Values read(const ir::View& view, int32_t zero_point = 0) const {
    Values values = read_values(graph, view, contents);
    for (ir::Value& value : values) value -= zero_point;
    return values;
  }

  // `sum` plus the products of `count` elements of `a` with as many of `b`, which lie `b_stride` apart.
  ir::Value add_products(ir::Value sum, const ir::Value* a, const ir::Value* b, int64_t b_stride, int64_t count) const {
    if (lane != ir::Lane::F32) {
      for (int64_t k = 0; k < count; ++k) sum += a[k] * b[k * b_stride];
      return lane == ir::Lane::I32 ? static_cast<int32_t>(sum) : sum;
    }
    float total = ir::to_float(sum);
    for (int64_t k = 0; k < count; ++k) {
      total = scalar::f32::multiply_add(ir::to_float(a[k]), ir::to_float(b[k * b_stride]), total);
    }
    return ir::from_float(total);
  }
};

template <typename Compute>
Values for_each_position(const Shape& shape, const Compute& compute) {
  Values results;
  results.reserve(element_count(shape));
  Shape at(shape.size());
  do {
    results.push_back(compute(at));
  } while (advance(at, shape));
  return results;
}

// Calls `visit(pixel, tap)` for each tap of the window at [image, row, column, channel]. Padding has no pixel.
template <typename WindowedCore, typename Visit>
void for_each_tap(const WindowedCore& core, const Shape& at, const Visit& visit) {
  const int64_t height = core.input.shape[1];
  const int64_t width = core.input.shape[2];
  for (int64_t i = 0; i < core.rows.taps; ++i) {
    const int64_t y = at[1] * core.rows.stride + i * core.rows.dilation - core.rows.pad_before;
    for (int64_t j = 0; j < core.columns.taps; ++j) {
      const int64_t x = at[2] * core.columns.stride + j * core.columns.dilation - core.columns.pad_before;
      const bool is_inside = y >= 0 && y < height && x >= 0 && x < width;
      visit(is_inside ? std::optional((at[0] * height + y) * width + x) : std::nullopt, i * core.columns.taps + j);
    }
  }
}

Values run(const Operands& operands, const ir::Contraction& core, const Shape& shape) {
  const Values input = operands.read(core.input, core.input_zero);
  const Values weights = operands.read(core.weights, core.weight_zero);
  const int64_t channels = core.input.shape[3];
  const int64_t depth = channels / core.groups;
  const int64_t taps = core.rows.taps * core.columns.taps;
  const Values padding(depth);
  return for_each_position(shape, [&](const Shape& at) {
    const int64_t group = at[3] / (shape[3] / core.groups);
    ir::Value sum = 0;
    for_each_tap(core, at, [&](std::optional<int64_t> pixel, int64_t tap) {
      const ir::Value* elements = pixel ? &input[*pixel * channels + group * depth] : padding.data();
      sum = operands.add_products(sum, elements, &weights[(at[3] * taps + tap) * depth], 1, depth);
    });
    return sum;
  });
}

Values run(const Operands& operands, const ir::Product& core, const Shape& shape) {
  const Values input = operands.read(core.input, core.input_zero);
  const Values weights = operands.read(core.weights, core.weight_zero);
  const int64_t depth = core.input.shape[2];
  return for_each_position(shape, [&](const Shape& at) {
    const ir::Value* row = &input[(at[0] * shape[1] + at[1]) * depth];
    const ir::Value* column = &weights[at[0] * depth * shape[2] + at[2] * (core.transposed ? depth : 1)];
    return operands.add_products(0, row, column, core.transposed ? 1 : shape[2], depth);
  });
}

Values run(const Operands& operands, const ir::Pooling& core, const Shape& shape) {
  const Values input = operands.read(core.input);
  return for_each_position(shape, [&](const Shape& at) {
    ir::Value result = ir::neutral_value(core.reducer, operands.lane);
    for_each_tap(core, at, [&](std::optional<int64_t> pixel, int64_t) {
      if (pixel) result = ir::compute(opcode_of(core.reducer), operands.lane, result, input[*pixel * shape[3] + at[3]]);
    });
    return result;
  });
}

Values run(const Operands& operands, const ir::Reduction& core, const Shape& shape) {
  const Values input = operands.read(core.input);
  const int64_t length = core.input.shape[1];
  return for_each_position(shape, [&](const Shape& at) {
    ir::Value result = ir::neutral_value(core.reducer, operands.lane);
    for (int64_t i = 0; i < length; ++i) {
      result =
          ir::compute(opcode_of(core.reducer), operands.lane, result, input[(at[0] * length + i) * shape[2] + at[2]]);
    }
    return result;
  });
}

int64_t dot(const Shape& a, const Shape& b) { return std::inner_product(a.begin(), a.end(), b.begin(), int64_t{0}); }

void copy_piece(const ir::Piece& piece, ByteSpan input, const Shape& shape, int64_t size, Bytes& output) {
  const Shape strides = ir::row_major_strides(shape);
  const int64_t origin = dot(piece.origin, strides);
  Shape at(shape.size());
  do {
    std::copy_n(&input[(piece.offset + dot(at, piece.strides)) * size], size,
                &output[(origin + dot(at, strides)) * size]);
  } while (advance(at, piece.extents));
}

void copy_picks(const ir::Gather& core, ByteSpan input, const Values& indices, int64_t size, Bytes& output) {
  const int64_t length = core.input.shape[1];
  const int64_t run = core.input.shape[2] * size;
  auto next = output.begin();
  for (int64_t outer = 0; outer < core.input.shape[0]; ++outer) {
    for (const int64_t index : indices) {
      next = std::copy_n(&input[(outer * length + std::clamp<int64_t>(index, 0, length - 1)) * run], run, next);
    }
  }
}

}  // namespace

bool advance(Shape& index, const Shape& shape) {
  for (size_t axis = shape.size(); axis-- > 0;) {
    if (++index[axis] < shape[axis]) return true;
    index[axis] = 0;
  }
  return false;
}

Values read_values(const ir::Graph& graph, const ir::View& view, const Contents& contents) {
  const ByteSpan bytes = contents(view.tensor);
  const ElementType type = graph[view.tensor].type.element;
  Values values(element_count(view.shape));
  for (int64_t i = 0; i < std::ssize(values); ++i) values[i] = ir::load_value(type, bytes.data(), i);
  return values;
}

Values compute_core(const ir::Graph& graph, const ir::Operator& op, const Contents& contents) {
  const Operands operands{graph, contents, ir::core_lane(graph, op.core)};
  return std::visit(
      [&](const auto& core) {
        if constexpr (requires { run(operands, core, op.shape); }) return run(operands, core, op.shape);
        return Values(element_count(op.shape));
      },
      op.core);
}

Bytes copy_elements(const ir::Graph& graph, const ir::Operator& op, const Contents& contents) {
  const TensorType& type = graph[op.output].type;
  const int64_t size = byte_size(type.element);
  Bytes output(type.bytes());
  if (const auto* gather = std::get_if<ir::Gather>(&op.core)) {
    copy_picks(*gather, contents(gather->input.tensor), read_values(graph, gather->indices, contents), size, output);
  } else {
    for (const ir::Piece& piece : std::get<ir::Move>(op.core).pieces) {
      copy_piece(piece, contents(piece.input.tensor), op.shape, size, output);
    }
  }
  return output;
}

}  // namespace npu::reference
