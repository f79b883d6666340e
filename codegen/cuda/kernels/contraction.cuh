// A convolution or a matrix product on the int8 tensor cores, as an implicit GEMM: rows are output pixels, columns are
// filters, and the depth runs over taps and channels. The matrix of patches is never stored.
//
// Each warp works alone, from memory straight to registers and back. The instruction scatters a thread's share of the
// depth and of the columns, but a sum does not care for its order, nor a column for its name. So a thread takes
// neighbouring bytes as its depths and neighbouring filters as its columns, and the weights are packed to match:
//
//   one step of one row     | thread 0: 16 bytes | thread 1 | thread 2 | thread 3 |     two instructions deep
//   the results of one row  | thread 0: 2 filters from each tile | thread 1 | ... |
//
// With x and w as stored, sum (x - input_zero)(w - weight_zero) is
//   sum x w  -  weight_zero sum x  -  input_zero sum (w - weight_zero),
// whose last term comes ready in `offsets`. Weights past the depth equal weight_zero, so any input may meet them.
#pragma once

#include "codegen/cuda/kernels/team.cuh"
#include "codegen/cuda/kernels/window.cuh"

namespace npu::cuda {

// Unrolling puts the loads of all steps in flight at once, and costs registers and compile time.
inline constexpr U32 kMostUnrolledTiles = 48;

template <ContractionShape kShape, typename Input>
class WarpProduct {
 public:
  // A thread holds two rows of each tile, half a tile apart.
  static constexpr U32 kRows = 2 * kShape.row_tiles;
  static constexpr U32 kStepBytes = kShape.step_bytes;
  static constexpr U32 kColumnTiles = kShape.column_tiles;

  NPU_DEVICE explicit WarpProduct(Zeros zeros) : zeros_(zeros) {}

  // Adds the products of the thread's bytes from `depth` on. `weights` are the thread's own for the first tile.
  NPU_DEVICE void step(const Input* input, const Place (&corners)[kRows], U32 depth, const I8* weights) {
    Packed<Input, kStepBytes> rows[kRows] = {};
    gather(input, corners, depth, rows);
#pragma unroll
    for (U32 tile = 0; tile < kColumnTiles; ++tile) {
      multiply(rows, load_packed<kStepBytes>(weights + tile * kWarpThreads * kStepBytes), tile);
    }
    if constexpr (kHasWeightZero) {
      Packed<I8, kStepBytes> ones;
#pragma unroll
      for (U32& word : ones.words) word = kOnePerByte;
      multiply(rows, ones, kColumnTiles);
    }
  }

  // For one of the thread's rows and one of its filters, all but the offset.
  NPU_DEVICE I32 sum(U32 row, U32 filter) const {
    const I32 products = sums_[row / 2][filter / 2][row % 2 * 2 + filter % 2];
    const I32 inputs = sums_[row / 2][kColumnTiles][row % 2 * 2];
    return scalar::subtract(products, scalar::multiply(zeros_.weights, inputs));
  }

 private:
  static constexpr bool kHasWeightZero = kShape.has_weight_zero;

  NPU_DEVICE void gather(const Input* input, const Place (&corners)[kRows], U32 first_depth,
                         Packed<Input, kStepBytes> (&rows)[kRows]) const {
    constexpr ContractionShape shape = kShape;
    constexpr bool ragged = shape.depth() % (kQuadThreads * kStepBytes) != 0;
#pragma unroll
    for (U32 byte = 0; byte < kStepBytes; byte += shape.load_bytes) {
      const U32 depth = ragged && first_depth + byte >= shape.depth() ? 0 : first_depth + byte;
      const Place step = step_to(shape.window, depth / shape.group_channels(), depth % shape.group_channels());
#pragma unroll
      for (U32 row = 0; row < kRows; ++row) {
        const auto part = load_padded<shape.load_bytes>(input, shape.window, corners[row] + step, zeros_.input);
#pragma unroll
        for (U32 i = 0; i < shape.load_bytes; i += 4) {
          rows[row].words[(byte + i) / 4] += part.words[i / 4] << (byte % 4 * 8);
        }
      }
    }
  }

  NPU_DEVICE void multiply(const Packed<Input, kStepBytes> (&rows)[kRows], const Packed<I8, kStepBytes>& weights,
                           U32 tile) {
#pragma unroll
    for (U32 i = 0; i < kStepBytes / 4; i += 2) {
#pragma unroll
      for (U32 row = 0; row < kRows; row += 2) {
        const auto& upper = rows[row].words;
        const auto& lower = rows[row + 1].words;
        multiply_tile(Input(), I8(), {upper[i], lower[i], upper[i + 1], lower[i + 1]},
                      {weights.words[i], weights.words[i + 1]}, sums_[row / 2][tile]);
      }
    }
  }

  Zeros zeros_;
  I32 sums_[kRows / 2][kColumnTiles + 1][4] = {};  // The extra tile, whose weights are ones, sums the inputs.
};

// `weights` is [warp along a row][step][tile][lane][step_bytes].
template <ContractionShape kShape, typename Input, typename Epilogue>
NPU_DEVICE void contraction(Work work, const Input* input, const I8* weights, const I32* offsets, I32 input_zero,
                            I32 weight_zero, const Epilogue& finish) {
  using Product = WarpProduct<kShape, Input>;
  constexpr ContractionShape shape = kShape;
  constexpr U32 step_weights = shape.column_tiles * kWarpThreads * shape.step_bytes;
  constexpr bool short_loop = shape.steps() * shape.row_tiles * shape.column_tiles <= kMostUnrolledTiles;
  constexpr U32 steps_in_flight = short_loop ? shape.steps() : 2;

  const Team warp = find_team<kWarpThreads>(work, shape.row_warps());
  const U32 row_count = work.samples * shape.window.pixels();
  const U32 first_row = warp.row * shape.row_tiles * kTileRows;
  if (first_row >= row_count) return;
  const U32 group = warp.column / shape.group_warps();
  const U32 quad = warp.lane / kQuadThreads;
  const U32 member = warp.lane % kQuadThreads;

  U32 rows[Product::kRows];
  Place corners[Product::kRows];
#pragma unroll
  for (U32 i = 0; i < Product::kRows; ++i) {
    rows[i] = first_row + i * (kTileRows / 2) + quad;
    corners[i] = corner_of(shape.window, at_most_last(rows[i], row_count)) +
                 step_to(shape.window, 0, group * shape.group_channels());
  }

  Product product({input_zero, weight_zero});
  weights += I64{warp.column} * shape.steps() * step_weights + warp.lane * shape.step_bytes;
#pragma unroll steps_in_flight
  for (U32 step = 0; step < shape.steps(); ++step, weights += step_weights) {
    product.step(input, corners, (step * kQuadThreads + member) * shape.step_bytes, weights);
  }

  const U32 first_filter = warp.column % shape.group_warps() * shape.warp_filters() + member * shape.thread_filters();
#pragma unroll
  for (U32 filter = 0; filter < shape.thread_filters(); filter += shape.width) {
    if (shape.filters % shape.warp_filters() != 0 && first_filter + filter >= shape.filters) return;
    const U32 column = group * shape.filters + first_filter + filter;
    const auto offset = load_packed<shape.width>(offsets + column);
#pragma unroll
    for (U32 row = 0; row < Product::kRows; ++row) {
      I32 sums[shape.width];
#pragma unroll
      for (U32 i = 0; i < shape.width; ++i) sums[i] = scalar::add(product.sum(row, filter + i), offset[i]);
      if (rows[row] < row_count) finish(rows[row], column, sums);
    }
  }
}

}  // namespace npu::cuda
