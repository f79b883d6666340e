// What the generator, the kernels and whoever launches them agree on: the types, and how many threads a step needs.
//
// Tensors hold their samples end to end. A step sees its output as a matrix, whose columns are the last dimension
// and whose rows are all others, the sample included. No tensor passes 2^30 bytes in a launch, so indices are 32-bit.
#pragma once

#include "support/arithmetic/scalar.h"

namespace npu::cuda {

using I8 = signed char;
using U8 = unsigned char;
using I16 = short;
using U16 = unsigned short;
using F32 = float;
using scalar::I32;
using scalar::I64;
using scalar::U32;
using scalar::U64;

struct BF16 {
  U16 bits;
};

inline constexpr U32 kWarpThreads = 32;
inline constexpr U32 kBlockThreads = 128;
inline constexpr U32 kResidentThreads = 512;  // At most, in a block that runs a whole network.
inline constexpr U32 kWidestAccessBytes = 16;

NPU_SCALAR U32 divide_up(U32 value, U32 divisor) { return (value + divisor - 1) / divisor; }

// `threads` are needed for every `rows_per_tile` rows.
struct Grid {
  U32 rows_per_sample = 1;
  U32 rows_per_tile = 1;
  I64 threads = 1;
  U32 block_threads = kBlockThreads;
  U32 shared_bytes = 0;    // For each block.
  U32 lasting_blocks = 0;  // If there are any, each multiprocessor holds this many, which take the work of all.
  U32 cluster_blocks = 1;  // This many neighbours run together, and can reach each other's shared memory.

  NPU_SCALAR U32 tiles(U32 samples) const { return divide_up(samples * rows_per_sample, rows_per_tile); }
  NPU_SCALAR U32 blocks(U32 samples) const {
    return static_cast<U32>((tiles(samples) * threads + block_threads - 1) / block_threads);
  }
};

}  // namespace npu::cuda
