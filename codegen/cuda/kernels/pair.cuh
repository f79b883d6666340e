// A depthwise convolution and the pointwise one after it, as one kernel. The tensor between them is the widest of a
// MobileNet's, and here it never leaves the multiprocessor.
//
// A block takes a band of whole lines through both steps, which see each band as a sample.
#pragma once

#include "codegen/cuda/kernels/shapes.h"
#include "codegen/cuda/kernels/team.cuh"

namespace npu::cuda {

// `between` is written only if the run `is_watched`.
template <PairShape kShape, typename Byte, typename First, typename Second>
NPU_DEVICE void pair(Work work, Byte* between, bool is_watched, const First& depthwise, const Second& pointwise) {
  const Work band = {.samples = work.block + 1, .first_sample = work.block};
  const U32 band_start = work.block * kShape.band_bytes;
  // Both steps count from the start of the whole tensor, of which this block holds only its band.
  Byte* const tensor = reinterpret_cast<Byte*>(shared_memory()) - band_start;
  depthwise(band, tensor);
  wait_for_block();
  pointwise(band, tensor);
  if (is_watched) show_bytes(shared_memory(), reinterpret_cast<U8*>(between) + band_start, kShape.band_bytes);
}

}  // namespace npu::cuda
