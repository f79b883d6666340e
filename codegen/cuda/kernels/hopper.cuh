// The instructions that came with sm_90a: clusters, barriers in shared memory, bulk copies, and products of four warps
// at once. Like those of machine.cuh, they have twins in the tests.
#pragma once

#include "codegen/cuda/kernels/machine.cuh"
#include "codegen/cuda/kernels/shapes.h"

#ifdef __CUDACC__

namespace npu::cuda {

#define NPU_CLUSTER(blocks) __cluster_dims__(blocks)

NPU_DEVICE void wait_for_cluster() { asm volatile("barrier.cluster.arrive; barrier.cluster.wait;" ::: "memory"); }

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

// At the same barrier of any block of the cluster.
NPU_DEVICE void arrive_in_block(U64* barrier, U32 block) {
  asm volatile(
      "{ .reg .b32 far; mapa.shared::cluster.u32 far, %0, %1; mbarrier.arrive.shared::cluster.b64 _, [far]; }" ::"r"(
          shared_address(barrier)),
      "r"(block)
      : "memory");
}

// An arrival that is complete once bulk copies have brought this many bytes.
NPU_DEVICE void arrive_with_bytes(U64* barrier, U32 bytes) {
  asm volatile("mbarrier.arrive.expect_tx.shared.b64 _, [%0], %1;" ::"r"(shared_address(barrier)), "r"(bytes)
               : "memory");
}

// `round` must be the current one or the one before.
NPU_DEVICE void wait_for_round(U64* barrier, U32 round) {
  asm volatile(
      "{ .reg .pred ended; again: mbarrier.try_wait.parity.shared.b64 ended, [%0], %1; @!ended bra again; }" ::"r"(
          shared_address(barrier)),
      "r"(round % 2)
      : "memory");
}

// From global memory to the same place in each of the cluster's blocks, where the bytes count towards `barrier`.
#define NPU_BULK_COPY "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes"
NPU_DEVICE void start_bulk_copy(void* to, const void* from, U32 bytes, U64* barrier, U32 blocks) {
  const U64 source = __cvta_generic_to_global(from);
  if (blocks == 1) {
    asm volatile(NPU_BULK_COPY " [%0], [%1], %2, [%3];" ::"r"(shared_address(to)), "l"(source), "r"(bytes),
                 "r"(shared_address(barrier))
                 : "memory");
  } else {
    asm volatile(NPU_BULK_COPY ".multicast::cluster [%0], [%1], %2, [%3], %4;" ::"r"(shared_address(to)), "l"(source),
                 "r"(bytes), "r"(shared_address(barrier)), "h"(static_cast<U16>((1 << blocks) - 1))
                 : "memory");
  }
}

// Products are queued between the first two of these calls, and run in the background until the third.
NPU_DEVICE void begin_products() { asm volatile("wgmma.fence.sync.aligned;" ::: "memory"); }
NPU_DEVICE void end_products() { asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory"); }
NPU_DEVICE void wait_for_products() { asm volatile("wgmma.wait_group.sync.aligned 0;" ::: "memory"); }

// Keeps the compiler from moving other uses of the sums in among the products.
NPU_DEVICE void settle(StripSums& sums) {
#pragma unroll
  for (U32 i = 0; i < kStripTiles * 4; ++i) asm volatile("" : "+r"(sums[0][i / 4][i % 4]));
}

// In units of 16 bytes: where the weights start, and the strides of their halves and of their tiles.
NPU_DEVICE U64 describe_weights(const I8* stage, U32 offset) {
  constexpr U32 kInBlock = (1 << 18) - 1;  // In a cluster, the higher bits of an address say which block's it is.
  return ((shared_address(stage) & kInBlock) / 16 + (offset / 16 | 8 << 16)) | U64{16} << 32;
}

// The instruction names each of its registers.
#define NPU_TEN(n) "%" #n "0,%" #n "1,%" #n "2,%" #n "3,%" #n "4,%" #n "5,%" #n "6,%" #n "7,%" #n "8,%" #n "9,"
#define NPU_THIRTY(a, b, c) NPU_TEN(a) NPU_TEN(b) NPU_TEN(c)
#define NPU_NAMES_1 NPU_THIRTY(, 1, 2) "%30,%31}, {%32,%33,%34,%35}, %36"
#define NPU_NAMES_2 NPU_THIRTY(, 1, 2) NPU_THIRTY(3, 4, 5) "%60,%61,%62,%63}, {%64,%65,%66,%67}, %68"
#define NPU_NAMES_4   \
  NPU_THIRTY(, 1, 2)  \
  NPU_THIRTY(3, 4, 5) \
  NPU_THIRTY(6, 7, 8) NPU_THIRTY(9, 10, 11) "%120,%121,%122,%123,%124,%125,%126,%127}, {%128,%129,%130,%131}, %132"
#define NPU_TILE(tile) "+r"(tile[0]), "+r"(tile[1]), "+r"(tile[2]), "+r"(tile[3])
#define NPU_STRIP(row)                                                                                        \
  NPU_TILE(row[0]), NPU_TILE(row[1]), NPU_TILE(row[2]), NPU_TILE(row[3]), NPU_TILE(row[4]), NPU_TILE(row[5]), \
      NPU_TILE(row[6]), NPU_TILE(row[7])
#define NPU_SUMS_1 NPU_STRIP(sums[0][0])
#define NPU_SUMS_2 NPU_SUMS_1, NPU_STRIP(sums[1][0])
#define NPU_SUMS_4 NPU_SUMS_2, NPU_STRIP(sums[2][0]), NPU_STRIP(sums[3][0])

// `multiply_tile` for strips of tiles side by side. Their weights lie `offset` bytes into a stage in shared memory, as
// [tile][half of the depth][column][16 depths]. Four neighbouring warps must call it with the same weights.
#define NPU_MULTIPLY_STRIPS(Input, type, strips, columns)                                                       \
  NPU_DEVICE void multiply_strips(Input, const U32(&inputs)[4], const I8* stage, U32 offset,                    \
                                  StripSums(&sums)[strips]) {                                                   \
    asm volatile("wgmma.mma_async.sync.aligned.m64n" #columns "k32.s32." type ".s8 {" NPU_NAMES_##strips ", 1;" \
                 : NPU_SUMS_##strips                                                                            \
                 : "r"(inputs[0]), "r"(inputs[1]), "r"(inputs[2]), "r"(inputs[3]),                              \
                   "l"(describe_weights(stage, offset)));                                                       \
  }

NPU_MULTIPLY_STRIPS(I8, "s8", 1, 64)
NPU_MULTIPLY_STRIPS(I8, "s8", 2, 128)
NPU_MULTIPLY_STRIPS(I8, "s8", 4, 256)
NPU_MULTIPLY_STRIPS(U8, "u8", 1, 64)
NPU_MULTIPLY_STRIPS(U8, "u8", 2, 128)
NPU_MULTIPLY_STRIPS(U8, "u8", 4, 256)

}  // namespace npu::cuda

#endif
