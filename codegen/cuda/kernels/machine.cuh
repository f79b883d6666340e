// The GPU instructions that the kernels use by name. All else is plain C++, so a host compiler that is given its own
// definitions of these can run the kernels too, as the tests do.
#pragma once

#include "codegen/cuda/kernels/grid.h"

#ifdef __CUDACC__

#define NPU_DEVICE __device__ __forceinline__

// The runner finds kernels by name. An exported file keeps them to itself, so a program can hold several models.
#ifdef __CUDACC_RTC__
#define NPU_KERNEL(...) extern "C" __global__ __launch_bounds__(__VA_ARGS__)
#else
#define NPU_KERNEL(...) static __global__ __launch_bounds__(__VA_ARGS__)
#endif

namespace npu::cuda {

NPU_DEVICE U32 block_index() { return blockIdx.x; }
NPU_DEVICE U32 block_count() { return gridDim.x; }
NPU_DEVICE U32 block_threads() { return blockDim.x; }
NPU_DEVICE U32 thread_in_block() { return threadIdx.x; }
NPU_DEVICE void wait_for_block() { __syncthreads(); }

// From sm_90 on, a launch may start before the one before it has ended. It must call this before it touches a tensor,
// and in turn lets the next launch start.
NPU_DEVICE void wait_for_earlier_launches() {
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.wait; griddepcontrol.launch_dependents;" ::: "memory");
#endif
}

NPU_DEVICE U8* shared_memory() {
  extern __shared__ __align__(128) U8 bytes[];
  return bytes;
}

// Of a number below 2^31. The compiler cannot know that it is zero, so what it is added to stays where it is written.
NPU_DEVICE U32 unforeseen_zero(U32 number) {
  asm volatile("" : "+r"(number));
  return number >> 31;
}

// The `value` of the lane whose number differs from this one's in the bits of `flip`. The whole warp must call it.
template <typename T>
NPU_DEVICE T exchange(T value, U32 flip) {
  return __shfl_xor_sync(~0U, value, static_cast<int>(flip));
}

// Each hexadecimal digit of `selector` picks one of the eight bytes of `low` and `high`.
NPU_DEVICE U32 select_bytes(U32 low, U32 high, U32 selector) { return __byte_perm(low, high, selector); }

// The upper word of a * b + addend. Written in C++, it sometimes becomes a product of two 64-bit numbers.
NPU_DEVICE I32 multiply_add_high(I32 a, I32 b, I64 addend) {
  I32 high;
  asm("{ .reg .s64 sum; mul.wide.s32 sum, %1, %2; add.s64 sum, sum, %3; shr.u64 sum, sum, 32; cvt.u32.u64 %0, sum; }"
      : "=r"(high)
      : "r"(a), "r"(b), "l"(addend));
  return high;
}

// a + b, clamped to [0, most]. From sm_90 on it is one instruction.
NPU_DEVICE I32 add_and_clamp(I32 a, I32 b, I32 most) { return __viaddmin_s32_relu(a, b, most); }

// scalar::f32::to_i32, which is just what this instruction does.
NPU_DEVICE I32 round_to_i32(F32 x) { return __float2int_rn(x); }

// `previous` moved up by two bytes, with `low` and `high` saturated into the room.
NPU_DEVICE U32 push_saturated(I8, U32 previous, I32 low, I32 high) {
  asm("cvt.pack.sat.s8.s32.b32 %0, %1, %2, %0;" : "+r"(previous) : "r"(high), "r"(low));
  return previous;
}

NPU_DEVICE U32 push_saturated(U8, U32 previous, I32 low, I32 high) {
  asm("cvt.pack.sat.u8.s32.b32 %0, %1, %2, %0;" : "+r"(previous) : "r"(high), "r"(low));
  return previous;
}

// `sum` plus the four products of the bytes of `inputs` and the signed bytes of `weights`.
NPU_DEVICE I32 dot_add(I8, U32 inputs, U32 weights, I32 sum) {
  asm("dp4a.s32.s32 %0, %1, %2, %0;" : "+r"(sum) : "r"(inputs), "r"(weights));
  return sum;
}

NPU_DEVICE I32 dot_add(U8, U32 inputs, U32 weights, I32 sum) {
  asm("dp4a.u32.s32 %0, %1, %2, %0;" : "+r"(sum) : "r"(inputs), "r"(weights));
  return sum;
}

// The whole warp adds a tile's product to its sums, which wrap around. Thread t of quad q holds:
//   inputs   [0] row q, depths 4t to 4t + 3   [1] row q + 8   [2] and [3] the same rows, 16 deeper
//   weights  [0] column q, the same depths    [1] 16 deeper
//   sums     [0] and [1] row q, columns 2t and 2t + 1   [2] and [3] row q + 8
#define NPU_MULTIPLY_TILE(Input, Weight, types)                                                                       \
  NPU_DEVICE void multiply_tile(Input, Weight, const U32(&inputs)[4], const U32(&weights)[2], I32(&sums)[4]) {        \
    asm volatile("mma.sync.aligned.m16n8k32.row.col.s32." types                                                       \
                 ".s32 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};"                                         \
                 : "+r"(sums[0]), "+r"(sums[1]), "+r"(sums[2]), "+r"(sums[3])                                         \
                 : "r"(inputs[0]), "r"(inputs[1]), "r"(inputs[2]), "r"(inputs[3]), "r"(weights[0]), "r"(weights[1])); \
  }

NPU_MULTIPLY_TILE(I8, I8, "s8.s8")
NPU_MULTIPLY_TILE(I8, U8, "s8.u8")
NPU_MULTIPLY_TILE(U8, I8, "u8.s8")
NPU_MULTIPLY_TILE(U8, U8, "u8.u8")

}  // namespace npu::cuda

#endif
