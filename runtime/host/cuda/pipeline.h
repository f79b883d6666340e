// Takes a batch through the GPU in chunks. One stream uploads, one computes and one downloads, and events hand a chunk
// from each to the next. So if the batch is pinned, the bus works both ways while the GPU computes:
//
//   upload   | 0 | 1 | 2 | 3 |
//   compute      | 0 | 1 | 2 | 3 |
//   download         | 0 | 1 | 2 | 3 |
#pragma once

#include <array>
#include <map>

#include "runtime/host/cuda/loaded.h"

namespace npu::runtime {

class Pipeline {
 public:
  explicit Pipeline(const LoadedProgram& loaded);

  // Returns the seconds that the GPU spent computing.
  double run(const Batch& inputs, Batch& outputs);

  // These two wait after each launch.
  void watch(const Batch& inputs, Batch& outputs, const Watcher& watcher);
  std::vector<KernelProfile> profile(const Batch& inputs);

 private:
  static constexpr int64_t kSlots = 3;

  struct Chunk {
    int64_t first = 0;
    int64_t samples = 0;
  };

  // What a chunk holds from the start of its upload to the end of its download.
  struct Slot {
    Handle workspace{nullptr, nullptr};
    int64_t bytes = 0;
    std::map<int64_t, Recording> recordings;  // By the number of samples. They hold addresses in `workspace`.
    Event handed_on;

    void reserve(int64_t needed);
    uint8_t* at(const cuda::Buffer& buffer, int64_t samples) const {
      return address(workspace, buffer.offset * samples);
    }
  };

  std::vector<Chunk> cut(int64_t samples, const cuda::Schedule& schedule) const;
  void upload(Slot& slot, const cuda::Schedule& schedule, const Batch& inputs, Chunk chunk);
  const Recording& record(Slot& slot, int64_t samples);
  void download(Slot& slot, Batch& outputs, Chunk chunk);
  void show(const Slot& slot, const cuda::Sight& sight, Chunk chunk, const Watcher& watcher);

  const LoadedProgram& loaded_;
  const cuda::Program& program_;
  int64_t free_bytes_;
  std::array<Slot, kSlots> slots_;
  Stream uploads_;
  Stream launches_;
  Stream downloads_;
};

}  // namespace npu::runtime
