// A convolution on the int8 tensor cores of any GPU. Each warp works from memory straight to registers and back.
// Where there is too little output to keep the GPU busy, a block's warps split the depth, and add up their sums.
#pragma once

#include "codegen/cuda/kernels/patches.cuh"

namespace npu::cuda {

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

// Leaves the block's total in the sums of its first warp. A block does this only once.
template <U32 kSplits, U32 kRowTiles, U32 kColumnTiles>
NPU_DEVICE void add_splits(I32 (&sums)[kRowTiles][kColumnTiles][4]) {
  constexpr U32 count = kRowTiles * kColumnTiles * 4;
  constexpr U32 threads = kSplits * kWarpThreads;
  const auto sum = [&](U32 i) -> I32& { return sums[i / 4 / kColumnTiles][i / 4 % kColumnTiles][i % 4]; };
  I32* const mine = reinterpret_cast<I32*>(shared_memory()) + thread_in_block();
#pragma unroll
  for (U32 i = 0; i < count; ++i) mine[i * threads] = sum(i);
  wait_for_block();
  if (thread_in_block() < kWarpThreads) {
#pragma unroll
    for (U32 i = 0; i < count * kSplits; ++i) {
      if (i % kSplits > 0) sum(i / kSplits) = scalar::add(sum(i / kSplits), mine[i * kWarpThreads]);
    }
  }
}

template <ContractionShape kShape, typename Input, typename Epilogue>
NPU_DEVICE void contract_piece(Piece piece, const Patches<kShape, Input>& patches, const I8* weights,
                               const I32* offsets, I32 weight_zero, const Epilogue& finish) {
  constexpr ContractionShape shape = kShape;
  constexpr U32 tile_weights = kWarpThreads * shape.step_bytes;
  constexpr U32 steps_in_flight = shape.steps_in_flight;
  const U32 split = piece.lane / kWarpThreads;
  const U32 warp_filter = piece.column % shape.group_warps() * shape.warp_filters();

  Packed<I8, shape.step_bytes> ones;
#pragma unroll
  for (U32& word : ones.words) word = kOnePerByte;

  I32 sums[shape.row_tiles][shape.column_tiles][4] = {};
  I32 input_sums[shape.row_tiles][1][4] = {};
  if (split == 0) patches.start(sums, warp_filter, offsets);
  const U32 lane =
      piece.lane % kWarpThreads + (shape.keeps_column && !shape.holds_weights ? unforeseen_zero(piece.row) : 0);
  weights += I64{piece.column} * shape.steps() * shape.column_tiles * tile_weights + lane * shape.step_bytes;
#pragma unroll steps_in_flight
  for (U32 turn = 0; turn < shape.turns(); ++turn) {
    const U32 step = turn * shape.splits + split;
    const auto inputs = patches.template arrange<Use::AtOnce>(patches.template load<Use::AtOnce>(step));
#pragma unroll
    for (U32 tile = 0; tile < shape.column_tiles; ++tile) {
      const I8* const from = weights + I64{step * shape.column_tiles + tile} * tile_weights;
      multiply_step<Input>(inputs, load_packed<shape.step_bytes>(from), tile, sums);
    }
    if constexpr (shape.has_weight_zero) multiply_step<Input>(inputs, ones, 0, input_sums);
  }

  if constexpr (shape.has_weight_zero) remove_weight_zero(weight_zero, input_sums, sums);
  if constexpr (shape.splits > 1) add_splits<shape.splits>(sums);
  if (split == 0) patches.store(sums, warp_filter, finish);
}

// `weights` is [warp along a row][step][tile][lane][step_bytes].
template <ContractionShape kShape, typename Input, typename Epilogue>
NPU_DEVICE void contraction(Work work, const Input* input, const I8* weights, const I32* offsets, I32 input_zero,
                            I32 weight_zero, const Epilogue& finish) {
  constexpr ContractionShape shape = kShape;
  constexpr U32 warp_rows = shape.row_tiles * kTileRows;
  const U32 first = work.first_sample * shape.window.pixels();
  const U32 end = work.samples * shape.window.pixels();
  for_each_piece<shape.splits * kWarpThreads, shape.keeps_column>(
      work, divide_up(end - first, warp_rows), shape.row_warps(), [&](Piece piece) {
        const Patches<kShape, Input> patches(input, input_zero, first + piece.row * warp_rows, end,
                                             piece.column / shape.group_warps(), piece.lane % kWarpThreads);
        contract_piece(piece, patches, weights, offsets, weight_zero, finish);
      });
}

}  // namespace npu::cuda
