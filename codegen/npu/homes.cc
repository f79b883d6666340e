#include "codegen/npu/homes.h"

#include <algorithm>
#include <tuple>

#include "codegen/plan/arena.h"
#include "codegen/plan/in_place.h"

namespace npu::backend {
namespace {

struct Activation {
  ir::TensorId tensor;
  plan::Block block;
  bool rolls = false;
};

// What is under way at each step: its operator, or all of its group.
std::vector<Interval> find_company(const ir::Graph& graph, std::span<const plan::Group> groups) {
  std::vector<Interval> company(graph.operators.size());
  for (int64_t step = 0; step < std::ssize(company); ++step) company[step] = {step, step};
  for (const plan::Group& group : groups) std::fill_n(&company[group.steps.min], group.members.size(), group.steps);
  return company;
}

// No instruction needs more than its elements' own alignment.
std::vector<plan::Storage> find_storage(const ir::Graph& graph, const std::vector<Interval>& company) {
  std::vector<bool> runs_alone(company.size());
  for (size_t step = 0; step < company.size(); ++step) runs_alone[step] = company[step].min == company[step].max;
  std::vector<plan::Storage> storage = plan::share_storage(graph, 1);
  plan::share_in_place(graph, runs_alone, storage);
  return storage;
}

std::vector<GlobalRegion> find_regions(const ir::Graph& graph) {
  std::vector<GlobalRegion> regions;
  regions.reserve(graph.tensors.size());
  for (const ir::Tensor& tensor : graph.tensors)
    regions.push_back(tensor.constant ? GlobalRegion::Constants : GlobalRegion::Arena);
  for (const ir::TensorId id : graph.inputs) regions[id] = GlobalRegion::Inputs;
  for (const ir::TensorId id : graph.outputs) regions[id] = GlobalRegion::Outputs;
  for (const ir::State& state : graph.states) regions[state.before] = regions[state.after] = GlobalRegion::State;
  return regions;
}

// In the order of their claims on the scratchpad: rolling buffers, and then the smallest first.
std::vector<Activation> find_activations(const ir::Graph& graph, const Homes& homes,
                                         std::span<const plan::Group> groups, const std::vector<Interval>& company) {
  std::vector<std::optional<Interval>> lives = plan::lifetimes(graph, homes.storage);
  for (const ir::TensorId result : graph.results()) lives[result].reset();
  std::vector<Activation> activations;
  for (const plan::Group& group : groups) {
    for (const plan::Stripes& member : group.members) {
      if (!member.rolls) continue;
      activations.push_back({member.tensor, {round_up(member.buffer_bytes(), kAlignmentBytes), group.steps}, true});
      lives[member.tensor].reset();
    }
  }
  for (ir::TensorId id = 0; id < std::ssize(lives); ++id) {
    if (!lives[id]) continue;
    const Interval steps = {company[lives[id]->min].min, company[lives[id]->max].max};
    activations.push_back({id, {round_up(graph[id].type.bytes(), kAlignmentBytes), steps}});
  }
  std::ranges::stable_sort(activations, {}, [](const Activation& a) { return std::tuple(!a.rolls, a.block.bytes); });
  return activations;
}

// Returns the bytes that they take together.
int64_t place(const std::vector<Activation>& activations, Home::Kind kind, Homes& homes) {
  std::vector<plan::Block> blocks(activations.size());
  std::ranges::transform(activations, blocks.begin(), &Activation::block);
  const plan::Placement placement = plan::place_blocks(blocks, kAlignmentBytes);
  for (size_t i = 0; i < activations.size(); ++i) homes.of[activations[i].tensor] = {kind, placement.offsets[i]};
  return placement.bytes;
}

// Spills those that end beyond `capacity_bytes`, other than rolling buffers. Returns whether there were any.
bool spill_overflow(const Homes& homes, int64_t capacity_bytes, std::vector<Activation>& resident,
                    std::vector<Activation>& spilled) {
  const auto overflowing = std::ranges::stable_partition(resident, [&](const Activation& a) {
    return a.rolls || homes.of[a.tensor].offset + a.block.bytes <= capacity_bytes;
  });
  if (overflowing.empty()) return false;
  spilled.insert(spilled.end(), overflowing.begin(), overflowing.end());
  resident.erase(overflowing.begin(), overflowing.end());
  return true;
}

}  // namespace

OutOfRoom::OutOfRoom(std::string_view operator_name, const Configuration& configuration)
    : Error({{Severity::Error,
              {},
              format("operator '{}' does not fit in the on-chip memories of {}", operator_name, configuration.name)}}) {
}

std::string tensor_symbol(ir::TensorId tensor) { return format("tensor{}", tensor); }
std::string cache_symbol(ir::TensorId tensor) { return format("tensor{}.cached", tensor); }

std::string Homes::placed_symbol(ir::TensorId tensor) const {
  return is_cached(tensor) ? cache_symbol(tensor) : tensor_symbol(tensor);
}

std::string Homes::buffer_symbol(ir::TensorId tensor) const {
  return of[tensor].kind == Home::Kind::Arena ? "arena" : are_apart ? "resident" : "scratchpad";
}

Homes choose_homes(const ir::Graph& graph, int64_t capacity_bytes, std::span<const plan::Group> groups,
                   std::span<const size_t> kernel_steps) {
  const std::vector<Interval> company = find_company(graph, groups);
  Homes homes{std::vector<Home>(graph.tensors.size()), find_storage(graph, company), find_regions(graph)};
  std::vector<Activation> resident;
  std::vector<Activation> spilled;
  std::vector<int64_t> live_bytes(graph.operators.size());
  for (const size_t step : kernel_steps) live_bytes[step] = capacity_bytes;
  for (const Activation& activation : find_activations(graph, homes, groups, company)) {
    const auto [bytes, steps] = activation.block;
    const std::span during = std::span(live_bytes).subspan(steps.min, steps.max - steps.min + 1);
    const bool fits = activation.rolls || std::ranges::max(during) + bytes <= capacity_bytes;
    (fits ? resident : spilled).push_back(activation);
    for (int64_t& live : during) live += fits ? bytes : 0;
  }

  // Gaps between the blocks can still take the total over.
  do {
    homes.resident_bytes = place(resident, Home::Kind::Scratchpad, homes);
  } while (spill_overflow(homes, capacity_bytes, resident, spilled));
  homes.arena_bytes = place(spilled, Home::Kind::Arena, homes);
  for (size_t id = 0; id < homes.of.size(); ++id) {
    const auto [owner, offset] = homes.storage[id];
    homes.of[id] = {homes.of[owner].kind, homes.of[owner].offset + offset};
  }
  return homes;
}

void cache_tensors(const ir::Graph& graph, std::span<const ir::TensorId> tensors, int64_t capacity_bytes,
                   Homes& homes) {
  for (const ir::TensorId id : tensors) {
    const int64_t end = homes.resident_bytes + round_up(graph[id].type.bytes(), kAlignmentBytes);
    if (end > capacity_bytes) continue;
    homes.of[id] = {Home::Kind::Cached, homes.resident_bytes};
    homes.resident_bytes = end;
  }
}

}  // namespace npu::backend
