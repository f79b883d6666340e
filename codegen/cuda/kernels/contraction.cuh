// A convolution on the int8 tensor cores of any GPU. Each warp works alone, from memory straight to registers and back.
#pragma once

#include "codegen/cuda/kernels/patches.cuh"

namespace npu::cuda {

// Unrolling puts the loads of all steps in flight at once, and costs registers and compile time.
inline constexpr U32 kMostUnrolledTiles = 48;

// Adds one step's products to one column of tiles.
template <typename Input, U32 kStepBytes, typename Operands, U32 kRowTiles, U32 kColumnTiles>
NPU_DEVICE void multiply_step(const Operands& inputs, const Packed<I8, kStepBytes>& weights, U32 column,
                              I32 (&sums)[kRowTiles][kColumnTiles][4]) {
#pragma unroll
  for (U32 i = 0; i < kStepBytes * kQuadThreads / kTileDepth; ++i) {
#pragma unroll
    for (U32 row = 0; row < kRowTiles; ++row) {
      multiply_tile(Input(), I8(), inputs.words[i][row], {weights.words[2 * i], weights.words[2 * i + 1]},
                    sums[row][column]);
    }
  }
}

template <U32 kRowTiles, U32 kColumnTiles>
NPU_DEVICE void remove_weight_zero(I32 weight_zero, const I32 (&input_sums)[kRowTiles][1][4],
                                   I32 (&sums)[kRowTiles][kColumnTiles][4]) {
#pragma unroll
  for (U32 i = 0; i < kRowTiles * kColumnTiles * 4; ++i) {
    const U32 row = i / 4 / kColumnTiles;
    I32& sum = sums[row][i / 4 % kColumnTiles][i % 4];
    sum = scalar::subtract(sum, scalar::multiply(weight_zero, input_sums[row][0][i % 4 / 2 * 2]));
  }
}

// `weights` is [warp along a row][step][tile][lane][step_bytes].
template <ContractionShape kShape, typename Input, typename Epilogue>
NPU_DEVICE void contraction(Work work, const Input* input, const I8* weights, const I32* offsets, I32 input_zero,
                            I32 weight_zero, const Epilogue& finish) {
  constexpr ContractionShape shape = kShape;
  constexpr U32 tile_weights = kWarpThreads * shape.step_bytes;
  constexpr bool short_loop = shape.steps() * shape.row_tiles * shape.column_tiles <= kMostUnrolledTiles;
  constexpr U32 steps_in_flight = short_loop ? shape.steps() : 2;

  const Team warp = find_team<kWarpThreads>(work, shape.row_warps());
  const U32 row_count = work.samples * shape.window.pixels();
  const U32 first_row = warp.row * shape.row_tiles * kTileRows;
  if (first_row >= row_count) return;
  const Patches<kShape, Input> patches(input, input_zero, first_row, row_count, warp.column / shape.group_warps());
  const U32 warp_filter = warp.column % shape.group_warps() * shape.warp_filters();

  Packed<I8, shape.step_bytes> ones;
#pragma unroll
  for (U32& word : ones.words) word = kOnePerByte;

  I32 sums[shape.row_tiles][shape.column_tiles][4];
  I32 input_sums[shape.row_tiles][1][4] = {};
  patches.start(sums, warp_filter, offsets);
  weights += I64{warp.column} * shape.steps() * shape.column_tiles * tile_weights + warp.lane * shape.step_bytes;
#pragma unroll steps_in_flight
  for (U32 step = 0; step < shape.steps(); ++step) {
    const auto inputs = patches.template arrange<Use::AtOnce>(patches.template load<Use::AtOnce>(step));
#pragma unroll
    for (U32 tile = 0; tile < shape.column_tiles; ++tile, weights += tile_weights) {
      multiply_step<Input>(inputs, load_packed<shape.step_bytes>(weights), tile, sums);
    }
    if constexpr (shape.has_weight_zero) multiply_step<Input>(inputs, ones, 0, input_sums);
  }

  if constexpr (shape.has_weight_zero) remove_weight_zero(weight_zero, input_sums, sums);
  patches.store(sums, warp_filter, finish);
}

}  // namespace npu::cuda
