// A small network as one kernel. Each block takes a few samples through all the steps, with what lies between the
// steps in its shared memory. So there is one launch, and only the model's inputs and outputs touch global memory.
#pragma once

#include "codegen/cuda/kernels/team.cuh"

namespace npu::cuda {

class Resident {
 public:
  NPU_DEVICE Resident(U32 all_samples, const U8* constants, U8* workspace)
      : constants_(constants),
        workspace_(workspace),
        all_samples_(all_samples),
        first_sample_(block_index() * divide_up(all_samples, block_count())),
        samples_(scalar::minimum(divide_up(all_samples, block_count()), all_samples - first_sample_)) {}

  template <typename T>
  NPU_DEVICE const T* constant(U32 offset) const {
    return reinterpret_cast<const T*>(constants_ + offset);
  }

  // These two give the block's first sample of a tensor. Their offsets and sizes are one sample's.
  template <typename T>
  NPU_DEVICE T* global(U32 offset, U32 bytes) const {
    return reinterpret_cast<T*>(workspace_ + U64{offset} * all_samples_ + first_sample_ * bytes);
  }

  template <typename T>
  NPU_DEVICE T* shared(U32 offset) const {
    return reinterpret_cast<T*>(shared_memory() + offset * samples_);
  }

  template <typename Step>
  NPU_DEVICE void run(const Step& step) const {
    step(Work{samples_});
    wait_for_block();
  }

  // Copies a tensor from shared memory to the workspace, for a run that is being watched.
  NPU_DEVICE void show(U32 from, U32 to, U32 bytes) const {
    show_bytes(shared<U8>(from), global<U8>(to, bytes), bytes * samples_);
    wait_for_block();
  }

 private:
  const U8* constants_;
  U8* workspace_;
  U32 all_samples_;
  U32 first_sample_;
  U32 samples_;
};

}  // namespace npu::cuda
