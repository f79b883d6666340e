// The samples that one run works through. An array with one more leading dimension than its port is a batch of
// samples; an array of the port's own shape is a single one.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "support/data/tensor_type.h"

namespace npu {

struct Batch {
  int64_t samples = 1;
  bool has_sample_dimension = false;  // Outputs get a leading dimension only if the inputs had one.
  std::vector<Array> arrays;          // One for each port, with the samples end to end.

  ByteSpan sample(size_t port, int64_t index) const;
  std::span<uint8_t> sample(size_t port, int64_t index);
};

// Reads one .npy file for each port, and checks their types, shapes, sample counts and required contents. `option`
// ("--input") is how the user gave the paths.
Batch read_batch(std::span<const Port> ports, std::span<const std::string> paths, std::string_view option);

// Zeroed arrays for `ports`, with as many samples as `inputs`.
Batch make_outputs(std::span<const Port> ports, const Batch& inputs);

// Fails unless there is one path for each port, and a .npy file can hold each. Tools call it before long work.
void check_path_count(std::span<const Port> ports, std::span<const std::string> paths, std::string_view option);

void write_batch(const Batch& batch, std::span<const std::string> paths);

}  // namespace npu
