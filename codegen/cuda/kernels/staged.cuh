// A deep convolution or a large matrix product on sm_90a, where four warps multiply together with `wgmma`.
//
// The inputs go from memory to registers, a few steps ahead of their use. The weights are packed as the instruction
// wants them, so one bulk copy brings each step's into a ring in shared memory, where all the block's warps read them.
#pragma once

#include "codegen/cuda/kernels/hopper.cuh"
#include "codegen/cuda/kernels/patches.cuh"

namespace npu::cuda {

// Each stage has two barriers: `filled` passes when its copy has arrived, and `freed` when every warp has read it.
template <StagedShape kShape>
class WeightRing {
 public:
  NPU_DEVICE explicit WeightRing(const I8* weights) : weights_(weights) {
    if (thread_in_block() == 0) {
      for (U32 step = 0; step < kStages; ++step) {
        start_barrier(filled(step), 1);
        start_barrier(freed(step), kWarps);
      }
      publish_barriers();
      for (U32 step = 0; step < kStages; ++step) request(step);
    }
    wait_for_block();
  }

  NPU_DEVICE const I8* acquire(U32 step) const {
    wait_for_round(filled(step), step / kStages);
    return stage(step);
  }

  NPU_DEVICE void release(U32 step) const {
    if (thread_in_block() % kWarpThreads == 0) arrive(freed(step));
  }

  // Gives the stage of a step that this warp has released to the next step that needs it.
  NPU_DEVICE void refill(U32 step) const {
    if (thread_in_block() != 0 || step + kStages >= kSteps) return;
    wait_for_round(freed(step), step / kStages);
    request(step + kStages);
  }

 private:
  static constexpr U32 kSteps = StagedShape(kShape).warp.steps();
  static constexpr U32 kStages = StagedShape(kShape).stages();
  static constexpr U32 kStageBytes = StagedShape(kShape).stage_bytes();
  static constexpr U32 kWarps = kShape.warps;

  static NPU_DEVICE I8* stage(U32 step) {
    return reinterpret_cast<I8*>(shared_memory()) + step % kStages * kStageBytes;
  }
  static NPU_DEVICE U64* freed(U32 step) { return filled(step) + kStages; }
  static NPU_DEVICE U64* filled(U32 step) {
    return reinterpret_cast<U64*>(shared_memory() + kStages * kStageBytes) + step % kStages;
  }

  NPU_DEVICE void request(U32 step) const {
    start_bulk_copy(stage(step), weights_ + step * kStageBytes, kStageBytes, filled(step));
  }

  const I8* weights_;
};

template <typename Input, typename Operands, U32 kStrips, U32 kRowTiles>
NPU_DEVICE void start_step(const Operands& inputs, const I8* weights, I32 (&sums)[kStrips][kRowTiles][kStripTiles][4]) {
  begin_products();
#pragma unroll
  for (U32 i = 0; i < kStepInstructions * kRowTiles; ++i) {
#pragma unroll
    for (U32 strip = 0; strip < kStrips; ++strip) {
      const I8* matrix = weights + (strip * kStepInstructions + i / kRowTiles) * kStripBytes;
      multiply_strip(Input(), inputs.words[i / kRowTiles][i % kRowTiles], matrix, sums[strip][i % kRowTiles]);
    }
  }
  end_products();
}

// `weights` is [block along a row][step][strip][instruction][kStripBytes].
template <StagedShape kShape, typename Input, typename Epilogue>
NPU_DEVICE void staged(Work work, const Input* input, const I8* weights, const I32* offsets, I32 input_zero,
                       I32 /*weight_zero*/, const Epilogue& finish) {
  using Rows = Patches<kShape.warp, Input>;
  constexpr StagedShape shape = kShape;
  constexpr U32 steps = shape.warp.steps();
  constexpr U32 steps_ahead = shape.strips > 2 ? 2 : 3;  // Multiplying this many takes about as long as a load.
  constexpr U32 strip_filters = kStripTiles * kTileColumns;

  const U32 column = work.block % shape.row_blocks();
  const U32 warp = work.block / shape.row_blocks() * shape.warps + thread_in_block() / kWarpThreads;
  const Rows patches(input, input_zero, warp * shape.warp.row_tiles * kTileRows,
                     work.samples * shape.warp.window.pixels(), 0);
  typename Rows::Slice ahead[steps_ahead];
#pragma unroll
  for (U32 step = 0; step < steps_ahead && step < steps; ++step) ahead[step] = patches.template load<Use::Later>(step);

  I32 sums[shape.strips][shape.warp.row_tiles][kStripTiles][4];
  const auto first_filter = [&](U32 strip) { return (column * shape.strips + strip) * strip_filters; };
#pragma unroll
  for (U32 strip = 0; strip < shape.strips; ++strip) {
    patches.start(sums[strip], first_filter(strip) < shape.warp.filters ? first_filter(strip) : 0, offsets);
    settle(sums[strip]);
  }

  const WeightRing<kShape> ring(weights + I64{column} * steps * shape.stage_bytes());
#pragma unroll 1
  for (U32 first = 0; first < steps; first += steps_ahead) {
#pragma unroll
    for (U32 i = 0; i < steps_ahead; ++i) {
      const U32 step = first + i;
      if (step >= steps) continue;
      const auto inputs = patches.template arrange<Use::Later>(ahead[i]);
      start_step<Input>(inputs, ring.acquire(step), sums);
      if (step + steps_ahead < steps) ahead[i] = patches.template load<Use::Later>(step + steps_ahead);
      if (step > 0) ring.refill(step - 1);
      wait_for_products();
      ring.release(step);
    }
  }

#pragma unroll
  for (U32 strip = 0; strip < shape.strips; ++strip) {
    settle(sums[strip]);
    if (first_filter(strip) < shape.warp.filters) patches.store(sums[strip], first_filter(strip), finish);
  }
}

}  // namespace npu::cuda
