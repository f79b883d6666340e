// Copies between ordinary host memory and the GPU, at the speed of the bus.
//
// The GPU can only read pinned memory, and pinning a whole data set takes longer than copying it. So a large copy goes
// in pieces through two pinned buffers: the GPU works on one while the host's cores work on the other.
#pragma once

#include <array>
#include <span>

#include "runtime/host/cuda/gpu.h"

namespace npu::runtime {

// Each copy has ended when its call returns.
class Transfer {
 public:
  void upload(uint8_t* to, ByteSpan from);
  void download(std::span<uint8_t> to, const uint8_t* from);

 private:
  struct Stage {
    Handle pinned{nullptr, nullptr};
    Stream stream;

    uint8_t* buffer();
  };

  void copy_directly(void* to, const void* from, int64_t bytes);

  std::array<Stage, 2> stages_;
};

}  // namespace npu::runtime
