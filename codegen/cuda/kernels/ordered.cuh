// The contractions and products that the tensor cores cannot do exactly: of floats, whose sums must be taken in order,
// and of 16-bit integers, whose sums have 64 bits.
//
// A thread keeps the sums of a few rows and a few neighbouring filters in registers, and walks the whole depth for
// them. Its neighbours read the same inputs and the next weights, so both kinds of load are cheap.
#pragma once

#include "codegen/cuda/kernels/team.cuh"
#include "codegen/cuda/kernels/window.cuh"

namespace npu::cuda {

NPU_DEVICE F32 add_product(F32 input, F32 weight, I32 /*weight_zero*/, F32 sum = 0) {
  return scalar::f32::multiply_add(input, weight, sum);
}

NPU_DEVICE I64 add_product(I32 input, I32 weight, I32 weight_zero, I64 sum = 0) {
  return sum + I64{input} * (weight - weight_zero);
}

// The weights of a thread's filters, for one step along the depth.
template <OrderedShape kShape, typename Weight>
class WeightTile {
 public:
  NPU_DEVICE WeightTile(const Weight* weights, U32 depth, U32 filter) {
    constexpr OrderedShape shape = kShape;
#pragma unroll
    for (U32 i = 0; i < kLines; ++i) {
      const U32 first = kTransposed ? (filter + i) * shape.depth() + depth : (depth + i) * shape.all_filters() + filter;
      lines_[i] = load_packed<kLength>(weights + first);
    }
  }

  NPU_DEVICE Lane<Weight> at(U32 depth, U32 filter) const {
    return kTransposed ? lines_[filter][depth] : lines_[depth][filter];
  }

 private:
  static constexpr bool kTransposed = kShape.transposed;
  static constexpr U32 kLines = kTransposed ? kShape.width : kShape.step;
  static constexpr U32 kLength = kTransposed ? kShape.step : kShape.width;

  Packed<Weight, kLength> lines_[kLines];
};

template <OrderedShape kShape, typename Input, typename Weight, typename Epilogue>
NPU_DEVICE void sum_in_order(RowTile rows, U32 filter, const Input* input, const Weight* weights, I32 weight_zero,
                             const Epilogue& finish) {
  constexpr OrderedShape shape = kShape;
  constexpr bool depthwise = shape.is_depthwise();
  constexpr U32 channels_read = depthwise ? shape.width : shape.step;

  const Place to_group = step_to(shape.window, 0, filter / shape.filters * shape.group_channels());
  weights += rows.weights * shape.depth() * shape.all_filters();

  Place corners[shape.height];
#pragma unroll
  for (U32 row = 0; row < shape.height; ++row) {
    corners[row] = corner_of(shape.window, at_most_last(rows.first + row, rows.end)) + to_group;
  }

  decltype(add_product(Lane<Input>(), Lane<Weight>(), 0)) sums[shape.height][shape.width] = {};
#pragma unroll 2
  for (U32 depth = 0; depth < shape.depth(); depth += shape.step) {
    const WeightTile<kShape, Weight> tile(weights, depth, filter);
    const Place step = step_to(shape.window, depth / shape.group_channels(), depth % shape.group_channels());
#pragma unroll
    for (U32 row = 0; row < shape.height; ++row) {
      const auto inputs = load_padded<channels_read>(input, shape.window, corners[row] + step, 0);
#pragma unroll
      for (U32 i = 0; i < shape.step * shape.width; ++i) {
        const U32 k = i / shape.width;
        const U32 column = i % shape.width;
        auto& sum = sums[row][column];
        sum = add_product(inputs[depthwise ? column : k], tile.at(k, column), weight_zero, sum);
      }
    }
  }

#pragma unroll
  for (U32 row = 0; row < shape.height; ++row) {
    finish(at_most_last(rows.first + row, rows.end), filter, sums[row], rows.first + row < rows.end);
  }
}

template <OrderedShape kShape, typename Input, typename Weight, typename Epilogue>
NPU_DEVICE void ordered(Work work, const Input* input, const Weight* weights, I32 weight_zero, const Epilogue& finish) {
  constexpr OrderedShape shape = kShape;
  for_each_piece<1>(work, shape.grid().tiles(work.samples), shape.all_filters() / shape.width, [&](Piece piece) {
    const RowTile rows = shape.matrices.tile(piece.row, shape.height, work.samples * shape.window.pixels());
    sum_in_order<kShape>(rows, piece.column * shape.width, input, weights, weight_zero, finish);
  });
}

}  // namespace npu::cuda
