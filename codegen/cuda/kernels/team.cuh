// Divides the threads of a step into teams, each of which does one piece of work.
#pragma once

#include "codegen/cuda/kernels/machine.cuh"

namespace npu::cuda {

// One block's share of a step. Where the step has a kernel to itself, these are the launch's own numbers.
struct Work {
  U32 samples;
  U32 block;
};

// Teams are counted along the columns first, so that neighbours touch neighbouring memory.
struct Team {
  U32 row;
  U32 column;
  U32 lane;  // This thread's number in the team.
};

template <U32 kThreads>
NPU_DEVICE Team find_team(Work work, U32 teams_per_row) {
  const U32 index = work.block * (kBlockThreads / kThreads) + thread_in_block() % kBlockThreads / kThreads;
  return {index / teams_per_row, index % teams_per_row, thread_in_block() % kThreads};
}

// Work that reaches past the last of `count` rows reads that row again, which needs no branch.
NPU_DEVICE U32 at_most_last(U32 row, U32 count) { return row < count ? row : count - 1; }

}  // namespace npu::cuda
