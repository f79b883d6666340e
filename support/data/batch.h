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

// Puts the values of `option` in the ports' order. Each is NAME=PATH, or a path for the first port that has none. It
// fails unless each port gets one, and a .npy file can hold each. Tools call it before long work.
std::vector<std::string> match_paths(std::span<const Port> ports, std::span<const std::string> values,
                                     std::string_view option);

// Reads one .npy file for each port, and checks their types, shapes, sample counts and required contents. `option`
// ("--input") is how the user gave the paths.
Batch read_batch(std::span<const Port> ports, std::span<const std::string> paths, std::string_view option);

// Zeroed arrays for `ports`, with as many samples as `inputs`.
Batch make_outputs(std::span<const Port> ports, const Batch& inputs);

// `count` samples from `first` on.
Batch take_samples(const Batch& batch, int64_t first, int64_t count);

// Into runs of `samples`, of which the last may be shorter; and back.
std::vector<Batch> split_batch(Batch batch, int64_t samples);
Batch join_batches(std::vector<Batch> runs);

void write_batch(const Batch& batch, std::span<const std::string> paths);

}  // namespace npu
