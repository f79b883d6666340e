#include "runtime/host/data_set.h"

#include <algorithm>
#include <thread>

#include "runtime/host/timing.h"
#include "support/base/progress.h"

namespace npu::runtime {
namespace {

constexpr int64_t kMaxPieceBytes = int64_t{512} << 20;

// How many elements a core reads for each one that it makes.
struct Depth {
  int64_t operator()(const ir::Contraction& core) const {
    return element_count(core.weights.shape) / core.weights.shape.front();
  }
  int64_t operator()(const ir::Product& core) const { return core.input.shape.back(); }
  int64_t operator()(const ir::Pooling& core) const { return core.rows.taps * core.columns.taps; }
  int64_t operator()(const ir::Reduction& core) const { return core.input.shape[1]; }
  int64_t operator()(const auto& /*core*/) const { return 1; }
};

std::vector<TensorType> written_types(const DataSet& data) {
  std::vector<TensorType> types(data.destinations.size());
  for (size_t i = 0; i < types.size(); ++i) types[i] = data.inputs.outline().array_type(data.outputs[i]);
  return types;
}

// A runner's errors count samples from the start of the piece.
void count_samples_from(int64_t first, const std::function<void()>& action) {
  if (first == 0) return action();
  with_context(format("in the samples from {} on", first), action);
}

}  // namespace

int64_t choose_piece_samples(const ir::Graph& graph, const Target& target) {
  constexpr double kWorkToStart = 5e4;  // What an operator of any size costs, in elements.
  double work = kWorkToStart * static_cast<double>(graph.operators.size() + 1);
  for (const ir::Operator& op : graph.operators) {
    work += static_cast<double>(element_count(op.shape)) * static_cast<double>(std::visit(Depth(), op.core));
  }
  int64_t bytes = 1;
  for (const ir::TensorId id : graph.inputs) bytes += graph[id].type.bytes();
  for (const ir::TensorId id : graph.outputs) bytes += graph[id].type.bytes();
  const int64_t cores = std::max(std::thread::hardware_concurrency(), 1U);
  const int64_t in_a_second = round_up(static_cast<int64_t>(target.pace / work) + 1, cores);
  return std::clamp<int64_t>(kMaxPieceBytes / bytes, 1, in_a_second);
}

DataSetResult run_data_set(Runner& runner, const DataSet& data, const Pacing& pacing) {
  const int64_t samples = data.inputs.outline().samples;
  ProgressLine progress("running", samples * pacing.repeats, "samples");
  BatchWriter writer(written_types(data), data.destinations);
  std::vector<double> times(pacing.repeats);
  std::vector<double> host_times(pacing.repeats);
  DataSetResult result;
  Accuracy accuracy;
  Batch inputs;
  Batch outputs;
  std::shared_ptr<void> preparation;  // It lasts while the two stay where they are.
  for (int64_t first = 0; first < samples; first += pacing.piece_samples) {
    const int64_t count = std::min(pacing.piece_samples, samples - first);
    if (count != inputs.samples) preparation.reset();
    data.inputs.read(first, count, inputs);
    if (first == 0 || count != outputs.samples) {
      outputs = make_outputs(data.outputs, inputs);
      preparation = runner.prepare_for(inputs, outputs);
    }
    count_samples_from(first, [&] {
      if (pacing.inspect) pacing.inspect(inputs);
      for (int i = 0; i < pacing.repeats; ++i) {
        const RunTime time = timed_run(runner, inputs, outputs);
        times[i] += time.seconds * static_cast<double>(count);
        host_times[i] += time.host_seconds * static_cast<double>(count);
        progress.advance(inputs.samples);
      }
    });
    if (first == 0 && pacing.profiles) result.kernels = runner.profile(inputs);
    if (data.labels) data.labels->score(outputs.arrays[0], accuracy);
    writer.append(outputs);
  }
  writer.commit();
  result.seconds_per_sample = median(times) / static_cast<double>(samples);
  result.host_seconds_per_sample = median(host_times) / static_cast<double>(samples);
  if (data.labels) result.accuracy = accuracy;
  return result;
}

}  // namespace npu::runtime
