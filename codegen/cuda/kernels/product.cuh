// A product of two 8-bit matrices on the tensor cores, where neither can be packed beforehand.
//
// A warp works alone, and as in patches.cuh a thread takes neighbouring bytes as its depths. Quad q supplies
// columns 4q to 4q + 3, one to each tile, which leaves thread t with the results of columns 8t to 8t + 7.
//
// Bytes past the depth read as 0 on both sides. The zero points are put right at the end, from the sum of each row and
// each column, which are products with ones.
#pragma once

#include "codegen/cuda/kernels/packed.cuh"
#include "codegen/cuda/kernels/shapes.h"
#include "codegen/cuda/kernels/team.cuh"

namespace npu::cuda {

// Bytes `first` to `first + 3` of a line of `kLength`, with zeros past its end.
template <U32 kLength, typename Byte>
NPU_DEVICE Packed<Byte, 4> load_word(const Byte* line, U32 first) {
  constexpr U32 piece = kLength % 4 == 0 ? 4 : kLength % 2 == 0 ? 2 : 1;
  U32 word = 0;
#pragma unroll
  for (U32 i = 0; i < 4; i += piece) {
    if (first + i < kLength) word |= load_packed<piece>(line + first + i).words[0] << 8 * i;
  }
  return {{word}};
}

// Four depths of each of the quad's columns.
template <ProductShape kShape, typename Weight>
NPU_DEVICE void load_columns(const Weight* weights, U32 depth, U32 column, U32 (&words)[kProductTiles]) {
  constexpr ProductShape shape = kShape;
  if constexpr (shape.transposed) {
#pragma unroll
    for (U32 tile = 0; tile < kProductTiles; ++tile) {
      const Weight* line = weights + at_most_last(column + tile, shape.columns) * shape.depth;
      words[tile] = load_word<shape.depth>(line, depth).words[0];
    }
  } else {
    Packed<Weight, 4> lines[4] = {};
#pragma unroll
    for (U32 i = 0; i < 4; ++i) {
      if (depth + i < shape.depth) lines[i] = load_word<shape.columns>(weights + (depth + i) * shape.columns, column);
    }
#pragma unroll
    for (U32 tile = 0; tile < kProductTiles; ++tile) words[tile] = transpose(lines, tile);
  }
}

template <ProductShape kShape, typename Input, typename Weight>
class WarpSums {
 public:
  // Adds 8 depths of the thread's two rows and its quad's columns.
  NPU_DEVICE void step(const Input* upper, const Input* lower, const Weight* weights, U32 depth, U32 column) {
    const U32 ones[] = {kOnePerByte, kOnePerByte, kOnePerByte, kOnePerByte};
    const U32 rows[] = {load_word<kDepth>(upper, depth).words[0], load_word<kDepth>(lower, depth).words[0],
                        load_word<kDepth>(upper, depth + 4).words[0], load_word<kDepth>(lower, depth + 4).words[0]};
    U32 near[kProductTiles];
    U32 far[kProductTiles];
    load_columns<kShape>(weights, depth, column, near);
    load_columns<kShape>(weights, depth + 4, column, far);

    multiply_tile(Input(), I8(), rows, {kOnePerByte, kOnePerByte}, rows_);
#pragma unroll
    for (U32 tile = 0; tile < kProductTiles; ++tile) {
      multiply_tile(Input(), Weight(), rows, {near[tile], far[tile]}, products_[tile]);
      multiply_tile(I8(), Weight(), ones, {near[tile], far[tile]}, columns_[tile]);
    }
  }

  // For the upper or the lower row, and one of the thread's eight columns. It wraps around.
  NPU_DEVICE I32 sum(U32 row, U32 column, U32 input_zero, U32 weight_zero) const {
    const U32 tile = column % kProductTiles;
    const U32 i = row * 2 + column / kProductTiles;
    return products_[tile][i] - weight_zero * rows_[i] - input_zero * (columns_[tile][i] - kDepth * weight_zero);
  }

 private:
  static constexpr U32 kDepth = kShape.depth;

  I32 products_[kProductTiles][4] = {};
  I32 columns_[kProductTiles][4] = {};
  I32 rows_[4] = {};
};

template <ProductShape kShape, typename Input, typename Weight, typename Epilogue>
NPU_DEVICE void multiply_piece(Piece warp, RowTile tile, const Input* input, const Weight* weights, I32 input_zero,
                               I32 weight_zero, const Epilogue& finish) {
  constexpr ProductShape shape = kShape;
  constexpr U32 thread_columns = kProductColumns / kQuadThreads;
  const U32 quad = warp.lane / kQuadThreads;
  const U32 member = warp.lane % kQuadThreads;
  const U32 rows[] = {tile.first + quad, tile.first + quad + kTileRows / 2};
  const auto line = [&](U32 row) {
    const U32 inside = at_most_last(row, tile.end);
    return input + (shape.constant_input ? inside % shape.rows() : inside) * shape.depth;
  };

  WarpSums<kShape, Input, Weight> sums;
  weights += tile.weights * shape.depth * shape.columns;
#pragma unroll 2
  for (U32 depth = 0; depth < shape.depth; depth += kTileDepth) {
    sums.step(line(rows[0]), line(rows[1]), weights, depth + member * (kTileDepth / kQuadThreads),
              warp.column * kProductColumns + quad * kProductTiles);
  }

#pragma unroll
  for (U32 first = 0; first < thread_columns; first += shape.width) {
    const U32 column = warp.column * kProductColumns + member * thread_columns + first;
    if (column >= shape.columns) return;
#pragma unroll
    for (U32 row = 0; row < 2; ++row) {
      I32 results[shape.width];
#pragma unroll
      for (U32 i = 0; i < shape.width; ++i) results[i] = sums.sum(row, first + i, input_zero, weight_zero);
      finish(at_most_last(rows[row], tile.end), column, results, rows[row] < tile.end);
    }
  }
}

template <ProductShape kShape, typename Input, typename Weight, typename Epilogue>
NPU_DEVICE void product(Work work, const Input* input, const Weight* weights, I32 input_zero, I32 weight_zero,
                        const Epilogue& finish) {
  constexpr ProductShape shape = kShape;
  for_each_piece<kWarpThreads>(
      work, shape.grid().tiles(work.samples), divide_up(shape.columns, kProductColumns), [&](Piece warp) {
        const RowTile tile = shape.matrices.tile(warp.row, kTileRows, work.samples * shape.rows());
        multiply_piece<kShape>(warp, tile, input, weights, input_zero, weight_zero, finish);
      });
}

}  // namespace npu::cuda
