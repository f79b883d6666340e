// The first GPU, through the CUDA driver. A call that fails is an `Error` with its name and the driver's reason.
#pragma once

#include <functional>
#include <string>

#include "codegen/cuda/kernels/launch.h"
#include "runtime/host/cuda/library.h"
#include "support/base/bytes.h"

namespace npu::runtime {

struct GpuFacts {
  std::string name;
  int architecture = 0;    // As in "sm_90".
  int driver_version = 0;  // Of the newest CUDA that the driver can run: 12030 for 12.3.
  cuda::Processors processors;
  int threads_per_processor = 0;
  int64_t memory_bytes = 0;
  int64_t cache_bytes = 0;
};

std::string to_string(const GpuFacts& gpu);

// Fails where there is no driver or no GPU.
GpuFacts find_gpu();

// A thread calls this before anything below.
void enter_gpu();

int64_t free_gpu_bytes();
Handle allocate_on_gpu(int64_t bytes);
Handle pin(ByteSpan memory);  // For as long as the handle lasts, the GPU can copy to and from it by itself.

inline uint8_t* address(const Handle& memory, int64_t offset = 0) {
  return static_cast<uint8_t*>(memory.get()) + offset;
}

Handle load_module(ByteSpan cubin);

// The kernel may then have up to `shared_bytes` of shared memory.
void* find_kernel(const Handle& module, const std::string& name, uint32_t shared_bytes);

int count_registers(void* kernel);
int threads_that_fit(void* kernel, const cuda::Call& call);  // On one multiprocessor.

// The point in a stream's work at which it was last marked.
class Event {
 public:
  Event();

  void* get() const { return event_.get(); }
  void wait() const;

 private:
  Handle event_;
};

class Recording;

// Work in one stream happens in the order in which it is asked for, and beside that of other streams.
class Stream {
 public:
  Stream();

  void* get() const { return stream_.get(); }

  void copy(void* to, const void* from, int64_t bytes);  // Either may be on the host.
  void launch(void* kernel, cuda::Call call);
  void replay(const Recording& recording);
  void mark(const Event& event);
  void follow(const Event& event);  // What is asked for next waits for it.
  void wait();

 private:
  Handle stream_;
};

// A CUDA graph.
class Recording {
 public:
  // Of the launches that `launches` asks `stream` for, none of which is run.
  Recording(Stream& stream, const std::function<void()>& launches);

  void* get() const { return graph_.get(); }
  double seconds() const;  // That the GPU took for the latest replay, which must have ended.

 private:
  Event started_;
  Event finished_;
  Handle graph_{nullptr, nullptr};
};

}  // namespace npu::runtime
