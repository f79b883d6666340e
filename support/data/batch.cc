#include "support/data/batch.h"

#include <algorithm>
#include <utility>

#include <llvm/Support/FileSystem.h>
#include <llvm/Support/Path.h>

#include "support/base/diagnostic.h"
#include "support/base/text.h"
#include "support/data/npy.h"

namespace npu {
namespace {

constexpr int64_t kMaxBatchBytes = int64_t{16} << 30;

TensorType with_samples(TensorType type, int64_t samples) {
  type.shape.insert(type.shape.begin(), samples);
  return type;
}

std::string advise(const TensorType& given, const Port& port) {
  if (given.element == port.type.element) {
    const std::string extents = to_string(port.type.shape).substr(1);
    return format("; a batch of N samples is [N{}{}", port.type.shape.empty() ? "" : ", ", extents);
  }
  if (given.element != ElementType::F32 || !port.quantization) return {};
  return format("; quantize it with scale {} and zero point {}", port.quantization->scale,
                port.quantization->zero_point);
}

// The leading dimension of `given`, or nothing if it is a single sample.
std::optional<int64_t> count_samples(const TensorType& given, const Port& port, const std::string& path) {
  if (given == port.type) return std::nullopt;
  if (given.shape.empty() || given != with_samples(port.type, given.shape.front())) {
    fail_at(path, "holds {}, but '{}' is {}{}", to_string(given), port.name, to_string(port.type), advise(given, port));
  }
  if (given.shape.front() == 0) fail_at(path, "holds no samples");
  return given.shape.front();
}

std::string spell_element(ElementType type, ByteSpan data, int64_t index) {
  return is_float(type) ? format("{}", load_float(type, data.data(), index))
                        : format("{}", load_element(type, data.data(), index));
}

void check_required(const Port& port, ByteSpan samples, const std::string& path) {
  const ElementType type = port.type.element;
  for (size_t at = 0; at < samples.size() && !port.required.empty(); at += port.required.size()) {
    const ByteSpan sample = samples.subspan(at, port.required.size());
    const auto differing = std::ranges::mismatch(sample, port.required).in1;
    if (differing == sample.end()) continue;
    const int64_t index = (differing - sample.begin()) / byte_size(type);
    fail_at(path, "element {} of sample {} is {}, but the model was compiled for a '{}' that has {} there", index,
            at / sample.size(), spell_element(type, sample, index), port.name,
            spell_element(type, port.required, index));
  }
}

void check_path_count(std::span<const Port> ports, std::span<const std::string> paths, std::string_view option) {
  for (const Port& port : ports) {
    if (port.type.element == ElementType::BF16) fail("'{}' is bf16, which a .npy file cannot hold", port.name);
  }
  if (paths.size() == ports.size()) return;
  if (ports.empty()) fail("{} is given, but there is no tensor for it", option);
  fail("expected {} {} file{}, not {}: {}", ports.size(), option, ports.size() == 1 ? "" : "s", paths.size(),
       join(ports, ", ", [](const Port& port) { return format("'{}' is {}", port.name, to_string(port.type)); }));
}

// Both a name and a path may hold '='. The longest name wins, and what names no port must be in a folder that exists.
std::optional<size_t> find_named_port(std::span<const Port> ports, const std::string& value, std::string_view option) {
  std::optional<size_t> found;
  for (size_t i = 0; i < ports.size(); ++i) {
    const std::string& name = ports[i].name;
    if (value.starts_with(name + '=') && (!found || name.size() > ports[*found].name.size())) found = i;
  }
  const size_t sign = value.find('=');
  if (found || sign == std::string::npos || llvm::sys::fs::exists(value) ||
      llvm::sys::fs::is_directory(llvm::sys::path::parent_path(value))) {
    return found;
  }
  fail("{} names '{}', which is none of {}; for a file of that name, write ./{}", option, value.substr(0, sign),
       join(ports, ", ", [](const Port& port) { return format("'{}'", port.name); }), value);
}

}  // namespace

ByteSpan Batch::sample(size_t port, int64_t index) const {
  const size_t size = arrays[port].data.size() / samples;
  return ByteSpan(arrays[port].data).subspan(index * size, size);
}

std::span<uint8_t> Batch::sample(size_t port, int64_t index) {
  const size_t size = arrays[port].data.size() / samples;
  return std::span(arrays[port].data).subspan(index * size, size);
}

std::vector<std::string> match_paths(std::span<const Port> ports, std::span<const std::string> values,
                                     std::string_view option) {
  std::vector<std::optional<std::string>> named(ports.size());
  std::vector<std::string> unnamed;
  for (const std::string& value : values) {
    const std::optional<size_t> port = find_named_port(ports, value, option);
    if (!port) {
      unnamed.push_back(value);
    } else if (std::exchange(named[*port], value.substr(ports[*port].name.size() + 1))) {
      fail("{} is given twice for '{}'", option, ports[*port].name);
    }
  }
  check_path_count(ports, values, option);
  std::vector<std::string> paths(ports.size());
  std::ranges::transform(named, paths.begin(),
                         [next = unnamed.begin()](auto& path) mutable { return path ? *path : *next++; });
  return paths;
}

Batch read_batch(std::span<const Port> ports, std::span<const std::string> paths, std::string_view option) {
  check_path_count(ports, paths, option);
  Batch batch;
  for (size_t i = 0; i < ports.size(); ++i) {
    batch.arrays.push_back(read_npy(paths[i]));
    const std::optional<int64_t> leading = count_samples(batch.arrays.back().type, ports[i], paths[i]);
    const int64_t samples = leading.value_or(1);
    if (i > 0 && samples != batch.samples) {
      fail_at(paths[i], "holds {} sample{}, but {} holds {}", samples, samples == 1 ? "" : "s", paths[0],
              batch.samples);
    }
    check_required(ports[i], batch.arrays.back().data, paths[i]);
    batch.samples = samples;
    batch.has_sample_dimension |= leading.has_value();
  }
  return batch;
}

Batch make_outputs(std::span<const Port> ports, const Batch& inputs) {
  Batch outputs{inputs.samples, inputs.has_sample_dimension, {}};
  for (const Port& port : ports) {
    if (inputs.samples > kMaxBatchBytes / std::max<int64_t>(port.type.bytes(), 1)) {
      fail("{} samples of '{}' take more than {} GiB; run fewer at a time", inputs.samples, port.name,
           kMaxBatchBytes >> 30);
    }
    const TensorType type = inputs.has_sample_dimension ? with_samples(port.type, inputs.samples) : port.type;
    outputs.arrays.push_back({type, Bytes(type.bytes())});
  }
  return outputs;
}

Batch take_samples(const Batch& batch, int64_t first, int64_t count) {
  if (count == batch.samples) return batch;
  Batch part = {.samples = count, .has_sample_dimension = true};
  for (size_t port = 0; port < batch.arrays.size(); ++port) {
    const ByteSpan one = batch.sample(port, first);
    part.arrays.push_back({batch.arrays[port].type, Bytes(one.data(), one.data() + one.size() * count)});
    part.arrays.back().type.shape.front() = count;
  }
  return part;
}

std::vector<Batch> split_batch(Batch batch, int64_t samples) {
  std::vector<Batch> runs;
  if (samples >= batch.samples) {
    runs.push_back(std::move(batch));
    return runs;
  }
  for (int64_t first = 0; first < batch.samples; first += samples) {
    runs.push_back(take_samples(batch, first, std::min(samples, batch.samples - first)));
  }
  return runs;
}

Batch join_batches(std::vector<Batch> runs) {
  Batch batch = std::move(runs.front());
  for (const Batch& run : std::span(runs).subspan(1)) {
    batch.samples += run.samples;
    for (size_t port = 0; port < batch.arrays.size(); ++port) {
      Array& array = batch.arrays[port];
      array.data.insert(array.data.end(), run.arrays[port].data.begin(), run.arrays[port].data.end());
      array.type.shape[0] = batch.samples;
    }
  }
  return batch;
}

void write_batch(const Batch& batch, std::span<const std::string> paths) {
  ensure(paths.size() == batch.arrays.size());
  for (size_t i = 0; i < paths.size(); ++i) write_npy(paths[i], batch.arrays[i]);
}

}  // namespace npu
