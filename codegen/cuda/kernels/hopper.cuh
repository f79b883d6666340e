// The instructions that came with sm_90a: barriers in shared memory, bulk copies, and products of four warps at once.
// Like those of machine.cuh, they have twins in the tests.
#pragma once

#include "codegen/cuda/kernels/machine.cuh"
#include "codegen/cuda/kernels/shapes.h"

#ifdef __CUDACC__

namespace npu::cuda {

NPU_DEVICE U32 shared_address(const void* pointer) { return static_cast<U32>(__cvta_generic_to_shared(pointer)); }

// A barrier counts rounds from 0, and a round ends with the last of its `arrivals`.
NPU_DEVICE void start_barrier(U64* barrier, U32 arrivals) {
  asm volatile("mbarrier.init.shared.b64 [%0], %1;" ::"r"(shared_address(barrier)), "r"(arrivals) : "memory");
}

// Lets bulk copies see the barriers that this thread has started.
NPU_DEVICE void publish_barriers() { asm volatile("fence.mbarrier_init.release.cluster;" ::: "memory"); }

NPU_DEVICE void arrive(U64* barrier) {
  asm volatile("mbarrier.arrive.shared.b64 _, [%0];" ::"r"(shared_address(barrier)) : "memory");
}

// `round` must be the current one or the one before.
NPU_DEVICE void wait_for_round(U64* barrier, U32 round) {
  asm volatile(
      "{ .reg .pred ended; again: mbarrier.try_wait.parity.shared.b64 ended, [%0], %1; @!ended bra again; }" ::"r"(
          shared_address(barrier)),
      "r"(round % 2)
      : "memory");
}

// From global to shared memory. The copy's end is an arrival at `barrier`.
NPU_DEVICE void start_bulk_copy(void* to, const void* from, U32 bytes, U64* barrier) {
  asm volatile(
      "mbarrier.arrive.expect_tx.shared.b64 _, [%3], %2;"
      "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1], %2, [%3];" ::"r"(
          shared_address(to)),
      "l"(__cvta_generic_to_global(from)), "r"(bytes), "r"(shared_address(barrier))
      : "memory");
}

// Products are queued between the first two of these calls, and run in the background until the third.
NPU_DEVICE void begin_products() { asm volatile("wgmma.fence.sync.aligned;" ::: "memory"); }
NPU_DEVICE void end_products() { asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory"); }
NPU_DEVICE void wait_for_products() { asm volatile("wgmma.wait_group.sync.aligned 0;" ::: "memory"); }

// Keeps the compiler from moving other uses of the sums in among the products.
template <U32 kRowTiles>
NPU_DEVICE void settle(I32 (&sums)[kRowTiles][kStripTiles][4]) {
#pragma unroll
  for (U32 i = 0; i < kRowTiles * kStripTiles * 4; ++i)
    asm volatile("" : "+r"(sums[i / 4 / kStripTiles][i / 4 % kStripTiles][i % 4]));
}

// In units of 16 bytes: where the weights start, and the strides of their halves and of their tiles.
NPU_DEVICE U64 describe_strip(const I8* weights) { return shared_address(weights) / 16 | U64{8} << 16 | U64{16} << 32; }

// `multiply_tile` for a strip of tiles side by side, whose weights lie in shared memory as
// [tile][half of the depth][column][16 depths]. Four neighbouring warps must call it with the same weights.
#define NPU_SUMS(tile) "+r"(sums[tile][0]), "+r"(sums[tile][1]), "+r"(sums[tile][2]), "+r"(sums[tile][3])
#define NPU_MULTIPLY_STRIP(Input, type)                                                                           \
  NPU_DEVICE void multiply_strip(Input, const U32(&inputs)[4], const I8* weights, I32(&sums)[kStripTiles][4]) {   \
    asm volatile("wgmma.mma_async.sync.aligned.m64n64k32.s32." type                                               \
                 ".s8 "                                                                                           \
                 "{%0,%1,%2,%3,%4,%5,%6,%7,%8,%9,%10,%11,%12,%13,%14,%15,%16,%17,%18,%19,%20,%21,%22,%23,"        \
                 "%24,%25,%26,%27,%28,%29,%30,%31}, {%32,%33,%34,%35}, %36, 1;"                                   \
                 : NPU_SUMS(0), NPU_SUMS(1), NPU_SUMS(2), NPU_SUMS(3), NPU_SUMS(4), NPU_SUMS(5), NPU_SUMS(6),     \
                   NPU_SUMS(7)                                                                                    \
                 : "r"(inputs[0]), "r"(inputs[1]), "r"(inputs[2]), "r"(inputs[3]), "l"(describe_strip(weights))); \
  }

NPU_MULTIPLY_STRIP(I8, "s8")
NPU_MULTIPLY_STRIP(U8, "u8")

}  // namespace npu::cuda

#endif
