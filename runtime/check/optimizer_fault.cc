#include "runtime/check/optimizer_fault.h"

#include <algorithm>
#include <map>

#include "codegen/passes/optimize.h"

namespace npu::runtime {
namespace {

// The operators' outputs by name, but for names that several have.
std::map<std::string_view, std::optional<ir::TensorId>> index_by_name(const ir::Graph& graph) {
  std::map<std::string_view, std::optional<ir::TensorId>> ids;
  for (const ir::Operator& op : graph.operators) {
    if (const auto [place, is_new] = ids.emplace(graph[op.output].name, op.output); !is_new) place->second.reset();
  }
  return ids;
}

// For each tensor of `after`. One that keeps its name and type through the passes keeps its contents.
std::vector<std::optional<ir::TensorId>> find_originals(const ir::Graph& before, const ir::Graph& after) {
  std::vector<std::optional<ir::TensorId>> originals(after.tensors.size());
  auto old_ids = index_by_name(before);
  for (const auto& [name, id] : index_by_name(after)) {
    if (id && old_ids[name] && before[*old_ids[name]].type == after[*id].type) originals[*id] = old_ids[name];
  }
  for (size_t i = 0; i < after.outputs.size(); ++i) originals[after.outputs[i]] = before.outputs[i];
  return originals;
}

// A pass may drop an operator and give its readers another tensor. If that one differs, the reader is not to blame.
std::optional<Difference> find_wrong_stand_in(const Standard& before, const Standard& after, const ir::Operator& reader,
                                              ir::TensorId original, int64_t sample) {
  const std::vector<ir::Operator>& operators = before.graph().operators;
  const ir::Operator& old_reader = *std::ranges::find(operators, original, &ir::Operator::output);
  const std::vector<const ir::View*> old_reads = old_reader.reads();
  const std::vector<const ir::View*> reads = reader.reads();
  if (old_reader.sources != reader.sources || old_reads.size() != reads.size()) return std::nullopt;
  for (size_t i = 0; i < reads.size(); ++i) {
    const ir::TensorId was = old_reads[i]->tensor;
    const ir::TensorId is = reads[i]->tensor;
    const bool is_dropped = std::ranges::count(operators, was, &ir::Operator::output) > 0 &&
                            !index_by_name(after.graph()).contains(before.graph()[was].name);
    if (!is_dropped || after.graph()[is].constant || after.graph()[is].type != before.graph()[was].type) continue;
    if (before.fingerprint_of(was, sample) == after.fingerprint_of(is, sample)) continue;
    return describe_difference(before.graph(), was, sample, after.contents(is, sample), before.contents(was, sample));
  }
  return std::nullopt;
}

}  // namespace

std::optional<Difference> compare_graphs(const Standard& before, const Standard& after) {
  const std::vector<std::optional<ir::TensorId>> originals = find_originals(before.graph(), after.graph());
  for (int64_t sample = 0; sample < after.outputs().samples; ++sample) {
    for (const ir::Operator& op : after.graph().operators) {
      const std::optional<ir::TensorId> original = originals[op.output];
      if (!original || before.fingerprint_of(*original, sample) == after.fingerprint_of(op.output, sample)) continue;
      if (auto difference = find_wrong_stand_in(before, after, op, *original, sample)) return difference;
      return describe_difference(after.graph(), op.output, sample, after.contents(op.output, sample),
                                 before.contents(*original, sample));
    }
  }
  return std::nullopt;
}

std::optional<OptimizerFault> find_faulty_pass(const Standard& imported, const Batch& inputs,
                                               const RunOptions& options) {
  const std::vector<std::string_view> names = pass_sequence(options.passes);
  const auto graph_after = [&](size_t count) {
    return optimize(imported.graph(), {.fuses = options.passes.fuses, .most_passes = count});
  };
  const auto is_sound = [&](const std::string_view& name) {
    try {
      const ir::Graph graph = graph_after(&name - names.data() + 1);
      return !compare_graphs(imported, Standard(graph, inputs, options));
    } catch (const Error&) {
      return false;
    }
  };
  const size_t position = std::ranges::partition_point(names, is_sound) - names.begin();
  if (position == names.size()) return std::nullopt;

  const ir::Graph sound = graph_after(position);
  const ir::Graph faulty = with_context(names[position], [&] { return graph_after(position + 1); });
  const Standard after(faulty, inputs, options);
  std::optional<Difference> difference = compare_graphs(Standard(sound, inputs, options), after);
  if (!difference) difference = compare_graphs(imported, after);
  return OptimizerFault{{std::string(names[position]), position}, difference.value()};
}

}  // namespace npu::runtime
