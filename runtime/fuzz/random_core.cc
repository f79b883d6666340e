#include "runtime/fuzz/random_core.h"

#include <algorithm>
#include <numeric>

#include "codegen/lower/movement.h"
#include "support/base/diagnostic.h"

namespace npu::fuzz {
namespace {

ir::Operator start(const GraphMaker& make, ir::Core core, Shape shape) {
  ir::Operator op = {.core = std::move(core), .shape = std::move(shape)};
  op.expression.core(core_lane(make.graph, op.core));
  return op;
}

int32_t any_zero_point(GraphMaker& make, ElementType type) {
  if (byte_size(type) > 1) return 0;
  return make.random.one_in(2) ? make.extreme_value(type) : make.any_value(type);
}

// Half are as networks have them.
ir::WindowAxis any_axis(GraphMaker& make) {
  Random& random = make.random;
  if (random.one_in(2)) return {random.between(1, 4), random.between(1, 3), random.between(1, 3), random.between(0, 4)};
  const auto taps = random.pick<int64_t>({1, 1, 3, 3, 5});
  return {taps, random.pick({1, 1, 2}), 1, taps / 2};
}

// Mostly as many as cover the input.
int64_t any_positions(GraphMaker& make, const ir::WindowAxis& axis, int64_t extent) {
  return std::max<int64_t>(ceil_div(extent, axis.stride) + make.random.pick({0, 0, 0, -2, -1, 1, 3}), 1);
}

template <typename WindowedCore>
ir::Operator start_windowed(GraphMaker& make, const WindowedCore& core, int64_t channels) {
  const Shape& image = core.input.shape;
  return start(
      make, core,
      {image[0], any_positions(make, core.rows, image[1]), any_positions(make, core.columns, image[2]), channels});
}

lower::Range any_range(Random& random, int64_t extent) {
  if (random.one_in(3)) return {0, extent};
  const int64_t begin = random.between(0, extent - 1);
  const auto step = random.pick<int64_t>({1, 1, 2, 3, -1, -2});
  const int64_t room = step > 0 ? extent - 1 - begin : begin;
  return {begin, random.between(0, room / std::abs(step)) + 1, step};
}

std::vector<lower::Margin> any_margins(Random& random, int64_t rank, int64_t axis) {
  std::vector<lower::Margin> margins(rank);
  for (int64_t i = 0; i < rank; ++i) {
    if (i == axis || random.one_in(3)) margins[i] = {random.between(0, 2), random.between(0, 3)};
  }
  return margins;
}

Shape any_order(Random& random, int64_t rank) {
  Shape order(rank);
  std::iota(order.begin(), order.end(), 0);
  for (int64_t i = 0; i < rank; ++i) std::swap(order[i], order[random.between(0, i)]);
  return order;
}

Shape with_extent(Shape shape, int64_t axis, int64_t extent) {
  shape[axis] = extent;
  return shape;
}

}  // namespace

ir::Operator any_contraction(GraphMaker& make, const ir::View& image, ElementType weights, int64_t groups,
                             int64_t filters) {
  ir::Contraction core = {.input = image, .rows = any_axis(make), .groups = groups};
  core.columns = make.random.one_in(2) ? core.rows : any_axis(make);
  core.weights =
      make.whole(make.constant({weights, {filters, core.rows.taps, core.columns.taps, image.shape[3] / groups}}));
  core.input_zero = any_zero_point(make, make.type(image));
  core.weight_zero = weights == ElementType::I8 && make.random.one_in(2) ? 0 : any_zero_point(make, weights);
  return start_windowed(make, core, filters);
}

ir::Operator any_product(GraphMaker& make, const ir::View& matrices, ElementType weights, bool transposed) {
  const int64_t batch = matrices.shape[0];
  const int64_t depth = matrices.shape[2];
  const int64_t columns = make.awkward_extent(70);
  const ir::Product core = {
      matrices, make.operand({weights, transposed ? Shape{batch, columns, depth} : Shape{batch, depth, columns}}),
      transposed, any_zero_point(make, make.type(matrices)), any_zero_point(make, weights)};
  return start(make, core, {batch, matrices.shape[1], columns});
}

ir::Operator any_pooling(GraphMaker& make, const ir::View& image, ir::Reducer reducer) {
  return start_windowed(make, ir::Pooling{image, any_axis(make), any_axis(make), reducer}, image.shape[3]);
}

ir::Operator reduction(const GraphMaker& make, const ir::View& input, ir::Reducer reducer) {
  return start(make, ir::Reduction{input, reducer}, with_extent(input.shape, 1, 1));
}

ir::View any_move(GraphMaker& make, lower::Builder& builder, const ir::View& input, MoveKind kind) {
  Random& random = make.random;
  const ElementType type = make.type(input);
  const int64_t rank = std::ssize(input.shape);
  const int64_t axis = random.between(0, rank - 1);
  switch (kind) {
    case MoveKind::Transpose:
      return transpose(builder, input, any_order(random, rank));
    case MoveKind::Slice: {
      std::vector<lower::Range> ranges(rank);
      for (int64_t i = 0; i < rank; ++i) ranges[i] = any_range(random, input.shape[i]);
      return slice(builder, input, ranges);
    }
    case MoveKind::Concatenate: {
      const TensorType other = {
          type, with_extent(input.shape, axis, random.between(1, std::min<int64_t>(input.shape[axis], 5)))};
      const std::array parts = {input, make.operand(other), make.operand(other), input};
      return concatenate(builder, std::span(parts).first(random.between(2, 4)), axis);
    }
    case MoveKind::Pad: {
      const ir::TensorId fill = random.one_in(4) ? make.input({type, {}}) : make.constant({type, {}});
      return pad(builder, input, any_margins(random, rank, axis), make.whole(fill));
    }
    case MoveKind::PadFromBorder: {
      const auto border = static_cast<lower::Border>(random.between(0, 3));
      return pad(builder, input, any_margins(random, rank, axis), border);
    }
    case MoveKind::Tile:
      return tile(builder, input, with_extent(Shape(rank, 1), axis, random.between(2, 3)));
    case MoveKind::Gather:
      return lower::gather(builder, input,
                           make.whole(make.input({random.pick({ElementType::I32, ElementType::I64}), {3}})), axis);
  }
  unreachable();
}

}  // namespace npu::fuzz
