// Brings the weights of staged.cuh into a ring in shared memory, some steps ahead of their use. They are packed as the
// instruction wants them, so each step's are one bulk copy, and all the block's warps read them where they lie.
//
// The largest tiles would still ask more of the L2 cache than it can give. Their blocks come in clusters, which use the
// same weights, and each block copies a part of a stage for all of them.
//
// A stage has two barriers: `filled` passes when its bytes have arrived, and `freed` when each of the cluster's warps
// has read them. Steps are counted through all the tiles that the cluster takes.
#pragma once

#include "codegen/cuda/kernels/hopper.cuh"

namespace npu::cuda {

template <StagedShape kShape>
class WeightRing {
 public:
  NPU_DEVICE WeightRing(const I8* weights, U32 tiles) : weights_(weights), tiles_(tiles) {
    if (thread_in_block() == 0) {
      for (U32 step = 0; step < kStages; ++step) {
        start_barrier(filled(step), 1);
        start_barrier(freed(step), kBlocks * kWarps);
      }
      publish_barriers();
    }
    wait_for_all();
    if (thread_in_block() < kStages && exists(thread_in_block())) request(thread_in_block());
  }

  static NPU_DEVICE U32 tile_of(U32 step) {
    return block_index() / kBlocks + step / kSteps * (block_count() / kBlocks);
  }
  NPU_DEVICE bool exists(U32 step) const { return tile_of(step) < tiles_; }

  NPU_DEVICE const I8* acquire(U32 step) const {
    wait_for_round(filled(step), step / kStages);
    return stage(step);
  }

  NPU_DEVICE void release(U32 step) const {
    const U32 lane = thread_in_block() % kWarpThreads;
    if (lane < kBlocks) kBlocks == 1 ? arrive(freed(step)) : arrive_in_block(freed(step), lane);
  }

  // Gives the stage of a step that this warp has released to the next step that needs it. Each four warps do so in
  // turn, because it holds up their products.
  NPU_DEVICE void refill(U32 step) const {
    const U32 on_duty = step % (kWarps / 4) * 4 * kWarpThreads;
    if (thread_in_block() != on_duty || !exists(step + kStages)) return;
    wait_for_round(freed(step), step / kStages);
    request(step + kStages);
  }

  // A block may not end while another can still arrive at its barriers.
  static NPU_DEVICE void wait_for_all() { kBlocks == 1 ? wait_for_block() : wait_for_cluster(); }

 private:
  static constexpr U32 kSteps = StagedShape(kShape).warp.steps();
  static constexpr U32 kStageBytes = StagedShape(kShape).stage_bytes();
  static constexpr U32 kWarps = kShape.warps;
  static constexpr U32 kBlocks = kShape.cluster_blocks;

  static NPU_DEVICE I8* stage(U32 step) {
    return reinterpret_cast<I8*>(shared_memory()) + step % kStages * kStageBytes;
  }
  static NPU_DEVICE U64* freed(U32 step) { return filled(step) + kStages; }
  static NPU_DEVICE U64* filled(U32 step) {
    return reinterpret_cast<U64*>(shared_memory() + kStages * kStageBytes) + step % kStages;
  }

  NPU_DEVICE void request(U32 step) const {
    constexpr U32 bytes = kStageBytes / kBlocks;
    const U32 part = block_index() % kBlocks * bytes;
    const U32 column = tile_of(step) % StagedShape(kShape).row_blocks();
    const I8* const from = weights_ + I64{column * kSteps + step % kSteps} * kStageBytes;
    arrive_with_bytes(filled(step), kStageBytes);
    start_bulk_copy(stage(step) + part, from + part, bytes, filled(step), kBlocks);
  }

  const I8* weights_;
  U32 tiles_;
};

}  // namespace npu::cuda
