// The launches that run a model. The tools and an exported file both work from this description.
#pragma once

#include <algorithm>
#include <vector>

#include "codegen/cuda/kernels/grid.h"

namespace npu::cuda {

// Every tensor that is not constant lies in one workspace. Its offsets and sizes are given for one sample, and are all
// multiplied by the number of samples in a launch.
struct Buffer {
  I64 offset = 0;
  I64 bytes = 0;
};

struct State {
  Buffer buffer;
  I64 initial = 0;  // Where its first value lies among the constants.
};

// An offset into the constants or the workspace, or the bits of a number.
struct Argument {
  enum Kind { Constants, Workspace, Number } kind = Number;
  I64 value = 0;
};

// A kernel takes the number of samples, and then the arguments.
struct Launch {
  size_t kernel = 0;
  std::vector<Argument> arguments;
  Grid grid;
  U32 resident_bytes = 0;  // Of a kernel that runs a whole network, which has no grid: a sample's shared memory.
};

struct Schedule {
  std::vector<Buffer> inputs;
  std::vector<Buffer> outputs;
  std::vector<State> states;
  I64 workspace_bytes = 0;
  I64 max_samples = 0;  // In one launch: as many as 32-bit indices allow, or one where there is state.
  std::vector<Launch> launches;

  I64 port_bytes() const {
    I64 bytes = 0;
    for (const Buffer& buffer : inputs) bytes += buffer.bytes;
    for (const Buffer& buffer : outputs) bytes += buffer.bytes;
    return bytes;
  }

  // Half of the GPU's free memory is left to its other users.
  I64 samples_that_fit(I64 free_bytes) const {
    return std::clamp<I64>(free_bytes / 2 / workspace_bytes, 1, max_samples);
  }
};

struct Processors {
  U32 count = 1;
  U32 shared_bytes = 0;  // The most that one block can have.
};

// A launch with its sizes and addresses worked out.
struct Call {
  U32 blocks = 0;
  U32 threads = 0;
  U32 shared_bytes = 0;
  std::vector<U64> values;

  Call(const Launch& launch, U32 samples, const void* constants, void* workspace, const Processors& processors)
      : blocks(launch.grid.blocks(samples)),
        threads(launch.grid.block_threads),
        shared_bytes(launch.grid.shared_bytes),
        values{samples} {
    const U64 bases[] = {reinterpret_cast<U64>(constants), reinterpret_cast<U64>(workspace), 0};
    for (const auto [kind, value] : launch.arguments) {
      values.push_back(bases[kind] + (kind == Argument::Workspace ? value * samples : value));
    }
    if (launch.resident_bytes > 0) spread(samples, launch.resident_bytes, processors);
  }

  // As CUDA takes them. A narrow parameter reads the low bytes of its value.
  std::vector<void*> parameters() {
    std::vector<void*> addresses(values.size());
    std::ranges::transform(values, addresses.begin(), [](U64& value) { return &value; });
    return addresses;
  }

 private:
  // In as few rounds as shared memory allows, each of which keeps every multiprocessor equally busy. Given enough
  // samples, two blocks share a multiprocessor, so that one computes while the other waits for its last warp.
  void spread(U32 samples, U32 sample_bytes, const Processors& processors) {
    constexpr U32 kReservedBytes = 1024;  // By CUDA, for each block.
    const U32 half_bytes = (processors.shared_bytes - kReservedBytes) / 2;
    const bool paired = samples >= 4 * processors.count && 2 * sample_bytes <= half_bytes;
    const U32 places = processors.count * (paired ? 2 : 1);
    const U32 rounds = divide_up(samples, (paired ? half_bytes : processors.shared_bytes) / sample_bytes * places);
    const U32 block_samples = divide_up(samples, rounds * places);
    blocks = divide_up(samples, block_samples);
    threads = kResidentThreads / (paired ? 2 : 1);
    shared_bytes = block_samples * sample_bytes;
  }
};

}  // namespace npu::cuda
