#include "runtime/check/dumps.h"

#include <algorithm>

#include <llvm/Support/Path.h>

#include "support/base/file.h"
#include "support/base/text.h"
#include "support/data/batch_files.h"
#include "support/data/readmemh.h"

namespace npu::runtime {
namespace {

struct DumpedTensor {
  ir::TensorId id = 0;
  size_t step = 0;  // Arguments come before every operator.
  Bytes samples;
};

DumpedTensor find_tensor(const ir::Graph& graph, const std::string& name) {
  std::vector<ir::TensorId> ids = graph.arguments();
  for (const ir::Operator& op : graph.operators) ids.push_back(op.output);
  std::vector<std::string_view> names;
  for (size_t step = 0; step < ids.size(); ++step) {
    if (names.emplace_back(graph[ids[step]].name) == name) return {ids[step], step};
  }
  fail("the model computes no tensor '{}'{}", one_line(name), did_you_mean(name, names));
}

Bytes read_dump(const std::string& path, const Port& port) {
  const std::string extension = llvm::sys::path::extension(path).lower();
  if (extension == ".npy") return read_batch({&port, 1}, {&path, 1}, "--dump").arrays[0].data;
  const FileContents file = read_file(path);
  if (extension == ".hex" || extension == ".mem") return parse_readmemh(file.text(), path);
  return {file.bytes().begin(), file.bytes().end()};
}

}  // namespace

Verdict judge_dumps(const Standard& standard, std::span<const Dump> dumps) {
  const ir::Graph& graph = standard.graph();
  const int64_t samples = standard.outputs().samples;
  std::vector<DumpedTensor> tensors;
  for (const Dump& dump : dumps) {
    DumpedTensor& tensor = tensors.emplace_back(find_tensor(graph, dump.tensor));
    const Port port = graph.ports({tensor.id})[0];
    tensor.samples = read_dump(dump.path, port);
    if (std::ssize(tensor.samples) != samples * port.type.bytes()) {
      fail_at(dump.path, "holds {} bytes, but '{}' is {}, which for {} sample{} makes {}", tensor.samples.size(),
              one_line(port.name), to_string(port.type), samples, samples == 1 ? "" : "s", samples * port.type.bytes());
    }
  }
  std::ranges::sort(tensors, {}, &DumpedTensor::step);

  Verdict verdict = {
      .target = "dumps", .outcome = Outcome::Agrees, .agreement = "exact", .tensors_compared = std::ssize(dumps)};
  for (int64_t sample = 0; sample < samples; ++sample) {
    for (const auto& [id, step, bytes] : tensors) {
      const TensorType& type = graph[id].type;
      const ByteSpan got = ByteSpan(bytes).subspan(sample * type.bytes(), type.bytes());
      if (fingerprint(type.element, got) == standard.fingerprint_of(id, sample)) continue;
      verdict.blame(describe_difference(graph, id, sample, got, standard.contents(id, sample)));
      return verdict;
    }
  }
  return verdict;
}

}  // namespace npu::runtime
