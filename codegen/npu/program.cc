// Takes a graph through the back end's steps, under one strategy.

#include "codegen/npu/program.h"

#include <algorithm>

#include "codegen/npu/choices.h"
#include "codegen/npu/legalize.h"
#include "codegen/npu/states.h"
#include "codegen/npu/tasks.h"
#include "codegen/plan/groups.h"

namespace npu::backend {
namespace {

// Keeping a result on the chip for its readers is worth a copy if it takes at most this share of the scratchpad.
constexpr int64_t kSmallStateDivisor = 8;
constexpr int64_t kSmallOutputDivisor = 64;

// With the first strategy a layer's staging is about three sixteenths of the scratchpad or more, so tables of this
// share leave room for a tile.
constexpr int64_t kTablesDivisor = 8;

// At each turn in a stripe the array drains and fills again. That counts many times over against the bus's time,
// because traffic mostly hides behind other work and this does not.
constexpr int64_t kArrayFillsPerTurn = 16;

using Calls = std::map<ir::TensorId, Call>;

std::vector<plan::Group> choose_groups(const ir::Graph& graph, const Configuration& machine, int64_t resident_bytes,
                                       int64_t staging_bytes, const Strategy& strategy) {
  if (!strategy.uses_stripes) return {};
  const int64_t arena_beat_cycles = machine.speed_of(GlobalRegion::Arena).beat_cycles;
  const int64_t turn_cycles = kArrayFillsPerTurn * 2 * machine.array_size;
  // A sixteenth is left for the gaps between blocks.
  return plan::choose_groups(
      graph, {.activation_bytes = resident_bytes - resident_bytes / 16,
              .constant_bytes = staging_bytes * 3 / 4,
              .step_price = turn_cycles * machine.bus_bytes / arena_beat_cycles,
              .thrift = strategy.thrift,
              .constant_price =
                  static_cast<double>(machine.speed_of(GlobalRegion::Constants).beat_cycles) / arena_beat_cycles});
}

std::vector<Work> list_work(Program& program, const Limits& limits, const Options& options, const Calls& calls,
                            std::span<const plan::Group> groups) {
  const auto layer_at = [&](int64_t step, Dimensions dimensions) {
    const ir::Operator& op = program.graph.operators[step];
    Layer layer = make_layer(program.cpu, limits, program.graph, op, dimensions);
    apply_choices(options, *program.cpu.isa, op, layer);
    return layer;
  };
  std::vector<Work> work;
  auto group = groups.begin();
  for (int64_t step = 0; step < std::ssize(program.graph.operators); ++step) {
    const ir::Operator& op = program.graph.operators[step];
    if (const auto call = calls.find(op.output); call != calls.end()) {
      if (op.output == call->second.outputs.front()) work.emplace_back(call->second);
    } else if (op.only_copies()) {
      work.emplace_back(op);
    } else if (group == groups.end() || !group->steps.contains(step)) {
      work.emplace_back(layer_at(step, Dimensions::Merged));
    } else if (step == group->steps.max) {
      std::vector<Layer> layers;
      for (int64_t each = group->steps.min; each <= step; ++each) layers.push_back(layer_at(each, Dimensions::Kept));
      work.emplace_back(stripe_layers(*group++, std::move(layers)));
    }
  }
  return work;
}

std::vector<size_t> find_kernel_steps(const ir::Graph& graph, const Calls& calls) {
  std::vector<size_t> steps;
  for (size_t step = 0; step < graph.operators.size(); ++step) {
    if (calls.contains(graph.operators[step].output)) steps.push_back(step);
  }
  return steps;
}

// What several layers would each load, such as the weights of an unrolled loop, with the most often read first. Then
// the arguments that a layer would wait for longer than they take to move.
std::vector<ir::TensorId> find_worth_caching(const ir::Graph& graph, std::span<const Work> work, const Homes& homes,
                                             const Configuration& machine) {
  std::vector<int> reads(graph.tensors.size());
  for (const Work& each : work) {
    const Layer* layer = std::get_if<Layer>(&each);
    if (layer == nullptr) continue;
    for (const Operand& operand : layer->operands) ++reads[operand.view.tensor];
  }
  std::vector<bool> is_worth(reads.size());
  for (size_t id = 0; id < reads.size(); ++id) is_worth[id] = reads[id] > 1 && graph.tensors[id].constant;
  for (const ir::TensorId id : graph.arguments()) {
    is_worth[id] = reads[id] > 0 && graph[id].type.bytes() <= machine.bytes_in_flight(homes.regions[id]) / 4;
  }
  std::vector<ir::TensorId> tensors;
  for (ir::TensorId id = 0; id < std::ssize(reads); ++id) {
    if (is_worth[id]) tensors.push_back(id);
  }
  std::ranges::stable_sort(tensors, std::greater(), [&](ir::TensorId id) { return reads[id]; });
  return tensors;
}

}  // namespace

Program build_program(const ir::Graph& graph, const isa::Cpu& cpu, const Options& options, int64_t scratchpad_bytes,
                      const Strategy& strategy, Run run) {
  const Configuration& machine = cpu.configuration;
  const Limits limits(*cpu.isa);
  Program program{cpu, graph};
  const Calls calls = replace_specifications(program.graph);
  check_layer_names(options, program.graph);
  gather_large_tables(program.graph, scratchpad_bytes / kTablesDivisor);
  order_state_updates(program.graph, scratchpad_bytes / kSmallStateDivisor);
  if (calls.empty()) keep_outputs_on_chip(program.graph, scratchpad_bytes / kSmallOutputDivisor);

  const int64_t resident_bytes = scratchpad_bytes * strategy.resident_sixteenths / 16;
  const std::vector<plan::Group> groups =
      choose_groups(program.graph, machine, resident_bytes, scratchpad_bytes - resident_bytes, strategy);
  // Layers come before homes, because they add tensors.
  const std::vector<Work> work = list_work(program, limits, options, calls, groups);
  program.homes = choose_homes(program.graph, resident_bytes, groups, find_kernel_steps(program.graph, calls));
  // A kernel would write over the cache.
  if (calls.empty())
    cache_tensors(program.graph, find_worth_caching(program.graph, work, program.homes, machine), resident_bytes,
                  program.homes);
  make_tasks(program, limits, options, work, scratchpad_bytes, run);
  return program;
}

}  // namespace npu::backend
