#include "codegen/npu/homes.h"

#include <algorithm>

#include "codegen/plan/arena.h"

namespace npu::backend {
namespace {

struct Activation {
  ir::TensorId tensor;
  plan::Block block;
};

// Smallest first.
std::vector<Activation> find_activations(const ir::Graph& graph, const Homes& homes) {
  std::vector<std::optional<Interval>> lives = plan::lifetimes(graph, homes.storage);
  for (const ir::TensorId result : graph.results()) lives[result].reset();
  std::vector<Activation> activations;
  for (ir::TensorId id = 0; id < std::ssize(lives); ++id) {
    if (lives[id]) activations.push_back({id, {round_up(graph[id].type.bytes(), kAlignmentBytes), *lives[id]}});
  }
  std::ranges::stable_sort(activations, {}, [](const Activation& activation) { return activation.block.bytes; });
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

}  // namespace

Homes choose_homes(const ir::Graph& graph, const Configuration& configuration, std::span<const size_t> kernel_steps) {
  const int64_t capacity = configuration.scratchpad_bytes * 5 / 8;
  // No instruction needs more than its elements' own alignment.
  Homes homes{std::vector<Home>(graph.tensors.size()), plan::share_storage(graph, 1)};
  std::vector<Activation> resident;
  std::vector<Activation> spilled;
  std::vector<int64_t> live_bytes(graph.operators.size());
  for (const size_t step : kernel_steps) live_bytes[step] = capacity;
  for (const Activation& activation : find_activations(graph, homes)) {
    const auto [bytes, steps] = activation.block;
    const std::span during = std::span(live_bytes).subspan(steps.min, steps.max - steps.min + 1);
    const bool fits = std::ranges::max(during) + bytes <= capacity;
    (fits ? resident : spilled).push_back(activation);
    for (int64_t& live : during) live += fits ? bytes : 0;
  }

  // Gaps between the blocks can still take the total over.
  while ((homes.resident_bytes = place(resident, Home::Kind::Scratchpad, homes)) > capacity) {
    const auto end = [&](const Activation& a) { return homes.of[a.tensor].offset + a.block.bytes; };
    const auto overflowing =
        std::ranges::stable_partition(resident, [&](const Activation& a) { return end(a) <= capacity; });
    spilled.insert(spilled.end(), overflowing.begin(), overflowing.end());
    resident.erase(overflowing.begin(), overflowing.end());
  }
  homes.arena_bytes = place(spilled, Home::Kind::Arena, homes);
  for (size_t id = 0; id < homes.of.size(); ++id) {
    const auto [owner, offset] = homes.storage[id];
    homes.of[id] = {homes.of[owner].kind, homes.of[owner].offset + offset};
  }
  return homes;
}

}  // namespace npu::backend
