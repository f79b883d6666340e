// A deep convolution or a large matrix product on sm_90a, where four warps multiply together with `wgmma`.
//
// The inputs go from memory to registers, a few steps ahead of their use. The weights come through ring.cuh. A block
// takes one tile after another, so the next tile's weights arrive while it stores the last one's results.
#pragma once

#include "codegen/cuda/kernels/patches.cuh"
#include "codegen/cuda/kernels/ring.cuh"

namespace npu::cuda {

template <typename Input, typename Operands, U32 kStrips>
NPU_DEVICE void start_step(const Operands& inputs, const I8* stage, StripSums (&sums)[kStrips]) {
  begin_products();
#pragma unroll
  for (U32 i = 0; i < kStepInstructions; ++i) {
    multiply_strips(Input(), inputs.words[i][0], stage, i * kStrips * kStripBytes, sums);
  }
  end_products();
}

template <StagedShape kShape, typename Input, typename Epilogue>
NPU_DEVICE void multiply_block(const Patches<kShape.warp, Input>& patches, U32 column, const WeightRing<kShape>& ring,
                               U32 first_step, const I32* offsets, const Epilogue& finish) {
  constexpr StagedShape shape = kShape;
  constexpr U32 steps = shape.warp.steps();
  constexpr U32 steps_ahead = shape.strips > 2 ? 2 : 3;  // Multiplying this many takes about as long as a load.
  constexpr U32 strip_filters = kStripTiles * kTileColumns;

  typename Patches<kShape.warp, Input>::Slice ahead[steps_ahead];
#pragma unroll
  for (U32 step = 0; step < steps_ahead && step < steps; ++step) ahead[step] = patches.template load<Use::Later>(step);

  StripSums sums[shape.strips];
  const auto first_filter = [&](U32 strip) { return (column * shape.strips + strip) * strip_filters; };
#pragma unroll
  for (U32 strip = 0; strip < shape.strips; ++strip) {
    patches.start(sums[strip], first_filter(strip) < shape.warp.filters ? first_filter(strip) : 0, offsets);
    settle(sums[strip]);
  }

#pragma unroll 1
  for (U32 first = 0; first < steps; first += steps_ahead) {
#pragma unroll
    for (U32 i = 0; i < steps_ahead; ++i) {
      const U32 step = first + i;
      if (step >= steps) continue;
      const auto inputs = patches.template arrange<Use::Later>(ahead[i]);
      start_step<Input>(inputs, ring.acquire(first_step + step), sums);
      if (step + steps_ahead < steps) ahead[i] = patches.template load<Use::Later>(step + steps_ahead);
      if (first_step + step > 0) ring.refill(first_step + step - 1);
      wait_for_products();
      ring.release(first_step + step);
    }
  }

#pragma unroll
  for (U32 strip = 0; strip < shape.strips; ++strip) {
    settle(sums[strip]);
    if (first_filter(strip) < shape.warp.filters) patches.store(sums[strip], first_filter(strip), finish);
  }
}

// `weights` is [block along a row][step][instruction][strip][kStripBytes].
template <StagedShape kShape, typename Input, typename Epilogue>
NPU_DEVICE void staged(Work work, const Input* input, const I8* weights, const I32* offsets, I32 input_zero,
                       I32 /*weight_zero*/, const Epilogue& finish) {
  constexpr StagedShape shape = kShape;
  const WeightRing<kShape> ring(weights, shape.tiles(work.samples));
#pragma unroll 1
  for (U32 step = 0; ring.exists(step); step += shape.warp.steps()) {
    const U32 tile = ring.tile_of(step);
    const U32 thread = thread_in_block() + unforeseen_zero(tile);
    const U32 block_row = tile / shape.row_blocks() * shape.cluster_blocks + work.block % shape.cluster_blocks;
    const U32 warp = block_row * shape.warps + thread / kWarpThreads;
    const Patches<kShape.warp, Input> patches(input, input_zero, warp * kTileRows,
                                              work.samples * shape.warp.window.pixels(), 0, thread % kWarpThreads);
    multiply_block<kShape>(patches, tile % shape.row_blocks() + unforeseen_zero(tile), ring, step, offsets, finish);
  }
  ring.wait_for_all();
}

}  // namespace npu::cuda
