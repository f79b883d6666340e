#include "runtime/check/standard.h"

#include <algorithm>
#include <chrono>
#include <cmath>

#include <llvm/Support/Parallel.h>
#include <llvm/Support/xxhash.h>

#include "runtime/host/timing.h"
#include "support/base/progress.h"

namespace npu::runtime {

uint64_t fingerprint(ElementType type, ByteSpan bytes) {
  if (!is_float(type)) return llvm::xxh3_64bits({bytes.data(), bytes.size()});
  Bytes plain(bytes.size());  // With one NaN and one zero.
  for (int64_t i = 0, count = std::ssize(bytes) / byte_size(type); i < count; ++i) {
    const float value = load_float(type, bytes.data(), i);
    store_float(type, plain.data(), i, std::isnan(value) ? NAN : value + 0.0F);
  }
  return llvm::xxh3_64bits(plain);
}

Standard::Standard(const ir::Graph& graph, const Batch& inputs, const RunOptions& options)
    : graph_(graph),
      inputs_(inputs),
      options_(options),
      outputs_(make_outputs(graph.ports(graph.outputs), inputs)),
      fingerprints_(slot(0, inputs.samples)) {
  const int64_t together = graph.states.empty() ? 1 : inputs.samples;
  std::vector<double> times(inputs.samples / together);
  ProgressLine progress("running the reference", inputs.samples, "samples");
  llvm::parallelFor(0, times.size(), [&](int64_t part) {
    const auto start = std::chrono::steady_clock::now();
    const Batch outputs = watch(part * together, together, [&](const Sighting& seen) {
      fingerprints_[slot(seen.tensor, seen.sample)] = fingerprint(graph[seen.tensor].type.element, seen.bytes);
    });
    times[part] = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
    for (size_t port = 0; port < outputs.arrays.size(); ++port) {
      std::ranges::copy(outputs.arrays[port].data, outputs_.sample(port, part * together).data());
    }
    progress.advance(together);
  });
  seconds_per_sample_ = median(times) / static_cast<double>(together);
}

Bytes Standard::contents(ir::TensorId tensor, int64_t sample) const {
  const int64_t first = graph_.states.empty() ? sample : 0;
  Bytes bytes;
  watch(first, sample - first + 1, [&](const Sighting& seen) {
    if (seen.tensor == tensor && seen.sample == sample) bytes.assign(seen.bytes.begin(), seen.bytes.end());
  });
  return bytes;
}

Batch Standard::watch(int64_t first, int64_t count, const Watcher& watcher) const {
  const Batch inputs = take_samples(inputs_, first, count);
  Batch outputs = make_outputs(graph_.ports(graph_.outputs), inputs);
  make_reference_runner(graph_, options_)->watch(inputs, outputs, [&](const Sighting& seen) {
    watcher({seen.tensor, first + seen.sample, seen.bytes});
  });
  return outputs;
}

}  // namespace npu::runtime
