// Takes a graph through the back end's steps, under one strategy.

#include "codegen/npu/program.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "codegen/npu/choices.h"
#include "codegen/npu/legalize.h"
#include "codegen/npu/repeats.h"
#include "codegen/npu/rows.h"
#include "codegen/npu/searches.h"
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

// A softmax keeps four bytes for each one that it reads.
constexpr int64_t kLargeReductionDivisor = 16;

// At each turn in a stripe the array drains and fills again. That counts many times over against the bus's time,
// because traffic mostly hides behind other work and this does not.
constexpr int64_t kArrayFillsPerTurn = 16;
constexpr int64_t kFillsLostPerTurn = 4;  // Against the engines' own time.
constexpr int64_t kMemberPrice = 2048;    // In bytes of traffic, as in `plan::StripeCosts`.

// With more, the vector engine's queue is too short for the scalar unit to reach the next layer's work in time.
constexpr size_t kMaxOverlappedPasses = 3;

using Calls = std::map<ir::TensorId, Call>;

using Layers =
    std::vector<std::optional<Layer>>;  // For each operator. A move has none, nor has a kernel's specification.

Layer make_chosen_layer(Program& program, const Limits& limits, const Options& options, size_t step,
                        Dimensions dimensions) {
  const ir::Operator& op = program.graph.operators[step];
  Layer layer = make_layer(program.cpu, limits, program.graph, op, dimensions);
  apply_choices(options, *program.cpu.isa, op, layer);
  return layer;
}

plan::StripeCosts price_stripes(const Configuration& machine, int64_t resident_bytes, int64_t staging_bytes,
                                const Strategy& strategy, const Economy& economy) {
  const auto beat_cycles = static_cast<double>(machine.speed_of(GlobalRegion::Arena).beat_cycles);
  const int64_t fill_bytes = 2 * machine.array_size * machine.bus_bytes;
  return {.activation_bytes = resident_bytes - resident_bytes / 16,  // The rest is for the gaps between blocks.
          .constant_bytes = staging_bytes * 3 / 4,
          .step_price = std::llround(kArrayFillsPerTurn * fill_bytes / beat_cycles),
          .thrift = strategy.thrift,
          .constant_price = machine.speed_of(GlobalRegion::Constants).beat_cycles / beat_cycles,
          .member_price = kMemberPrice * economy.code_price};
}

// The array can run ahead only of vector work that does not wait for it, and by about two tiles.
void price_overlap(const Layers& layers, const isa::Cpu& cpu, const Limits& limits, plan::StripeCosts& costs) {
  const Configuration& machine = cpu.configuration;
  const double cycle_price = static_cast<double>(costs.step_price) / (kFillsLostPerTurn * 2 * machine.array_size);
  for (const std::optional<Layer>& layer : layers) {
    std::array<double, 2>& load = costs.loads.emplace_back();
    if (!layer) continue;
    const auto [matrix, vector] = estimate_engine_cycles(*layer, cpu, limits);
    const bool holds_array = matrix > 0 || layer->passes.list.size() > kMaxOverlappedPasses;
    load = {holds_array ? std::max(matrix, vector) * cycle_price : 0, vector * cycle_price};
  }
  costs.lead_elements = 2 * accumulator_slot_bytes(machine) / byte_size(ElementType::I32);
}

std::vector<Work> list_work(Program& program, const Limits& limits, const Options& options, const Calls& calls,
                            Layers layers, std::span<const plan::Group> groups) {
  std::vector<Work> work;
  std::vector<Layer> members;
  auto group = groups.begin();
  for (int64_t step = 0; step < std::ssize(layers); ++step) {
    const ir::Operator& op = program.graph.operators[step];
    std::optional<Layer>& layer = layers[step];
    if (const auto call = calls.find(op.output); call != calls.end()) {
      if (op.output == call->second.outputs.front()) work.emplace_back(call->second);
    } else if (!layer) {
      work.emplace_back(op);
    } else if (group == groups.end() || !group->steps.contains(step)) {
      work.emplace_back(std::move(*layer));
    } else {
      const bool is_map = layer->core.kind == CoreKind::None;
      members.push_back(is_map ? make_chosen_layer(program, limits, options, step, Dimensions::Kept)
                               : std::move(*layer));
      if (step == group->steps.max) work.emplace_back(stripe_layers(*group++, std::exchange(members, {})));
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
  // A streaming model's moves read its states between layers, and each would wait for the memory in turn.
  const std::vector<int> all_reads = graph.count_reads();
  for (const ir::State& state : graph.states) {
    const ir::TensorId id = state.before;
    if (all_reads[id] > reads[id]) is_worth[id] = graph[id].type.bytes() <= machine.bytes_in_flight(homes.regions[id]);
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
                      const Strategy& strategy, const Economy& economy, Run run) {
  const Configuration& machine = cpu.configuration;
  const Limits limits(*cpu.isa);
  Program program{cpu, graph};
  const Calls calls = replace_specifications(program.graph);
  check_layer_names(options, program.graph);
  gather_large_tables(program.graph, scratchpad_bytes / kTablesDivisor);
  if (calls.empty()) {  // What stands in for a kernel has no expression to look at.
    search_by_keys(program.graph);
    give_reductions_rows(program.graph, scratchpad_bytes / kLargeReductionDivisor);
  }
  order_state_updates(program.graph, scratchpad_bytes / kSmallStateDivisor);
  if (calls.empty()) keep_outputs_on_chip(program.graph, scratchpad_bytes / kSmallOutputDivisor);
  // A kernel needs the scratchpad to be one buffer, which shared code would cut in two.
  const bool shares_code =
      economy.shares_code && calls.empty() && cpu.isa->find_instruction(isa::Role::Call) != nullptr;
  Agenda agenda = {.code_price = economy.code_price};
  if (shares_code) agenda.repeats = unify_repeats(program.graph);

  // Layers come before homes, because they add tensors.
  Layers layers(program.graph.operators.size());
  for (size_t step = 0; step < layers.size(); ++step) {
    const ir::Operator& op = program.graph.operators[step];
    if (!op.only_copies() && !calls.contains(op.output))
      layers[step] = make_chosen_layer(program, limits, options, step, Dimensions::Merged);
  }
  const int64_t resident_bytes = scratchpad_bytes * strategy.resident_sixteenths / 16;
  plan::StripeCosts costs =
      price_stripes(machine, resident_bytes, scratchpad_bytes - resident_bytes, strategy, economy);
  if (strategy.overlaps) price_overlap(layers, cpu, limits, costs);
  const auto groups = strategy.uses_stripes ? plan::choose_groups(program.graph, costs) : std::vector<plan::Group>();
  agenda.work = list_work(program, limits, options, calls, std::move(layers), groups);

  program.homes = choose_homes(program.graph, resident_bytes, groups, find_kernel_steps(program.graph, calls));
  program.homes.are_apart = !agenda.repeats.empty();
  // A kernel would write over the cache.
  if (calls.empty())
    cache_tensors(program.graph, find_worth_caching(program.graph, agenda.work, program.homes, machine), resident_bytes,
                  program.homes);
  make_tasks(program, limits, options, agenda, scratchpad_bytes, run);
  return program;
}

}  // namespace npu::backend
