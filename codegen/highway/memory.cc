#include "codegen/highway/memory.h"

#include <algorithm>

#include <llvm/ADT/STLExtras.h>

#include "codegen/plan/arena.h"

namespace npu::highway {
namespace {

// For each tensor that owns a part of the arena.
std::vector<std::optional<Interval>> arena_lifetimes(const ir::Graph& graph, const MemoryPlan& memory) {
  std::vector<std::optional<Interval>> lives = plan::lifetimes(graph, memory.storage);
  for (const ir::TensorId id : graph.inputs) lives[id] = Interval{-1, -1};
  const auto keep_until = [&](ir::TensorId id, int64_t step) {
    if (std::optional<Interval>& life = lives[memory.storage[id].owner]) life->max = std::max(life->max, step);
  };
  for (int64_t step = 0; step < std::ssize(graph.operators); ++step) {
    for (const ir::View* view : graph.operators[step].reads()) keep_until(view->tensor, step);
  }
  for (const auto& [picked, gather] : memory.skipped_gathers) {
    lives[picked].reset();
    keep_until(gather.core.input.tensor, gather.reader);
    keep_until(gather.core.indices.tensor, gather.reader);
  }
  for (const ir::State& state : graph.states) {
    if (std::optional<Interval>& life = lives[state.after]) life->max = std::ssize(graph.operators);
  }
  return lives;
}

// A group's members run at the same time, so what one of them reads or makes is alive for all.
Interval stretch_over_groups(std::span<const Shares> groups, Interval life) {
  return {steps_together(groups, life.min).min, steps_together(groups, life.max).max};
}

// Takes the tensors that have no other space yet.
void place_in_arena(const ir::Graph& graph, std::span<const Shares> groups, MemoryPlan& memory) {
  std::vector<std::optional<Interval>> lives = arena_lifetimes(graph, memory);
  for (size_t id = 0; id < lives.size(); ++id) {
    if (memory.addresses[id].space != Space::Arena) lives[id].reset();
    if (std::optional<Interval>& life = lives[id]) life = stretch_over_groups(groups, *life);
  }
  std::vector<plan::Block> blocks;
  std::vector<size_t> block_of(lives.size());
  for (size_t id = 0; id < lives.size(); ++id) {
    block_of[id] = blocks.size();
    if (const std::optional<Interval>& life = lives[id]) blocks.push_back({graph.tensors[id].type.bytes(), *life});
  }
  const plan::Placement placement = plan::place_blocks(blocks, kAlignment);
  for (size_t id = 0; id < lives.size(); ++id) {
    const auto [owner, offset] = memory.storage[id];
    if (lives[owner]) memory.addresses[id] = {Space::Arena, placement.offsets[block_of[owner]] + offset};
  }
  memory.arena_bytes = placement.bytes;
}

void place_rolling(const plan::Group& group, MemoryPlan& memory) {
  for (int64_t i = 0; i + 1 < std::ssize(group.members); ++i) {
    memory.addresses[group.members[i].tensor] = {Space::Rolling + i, 0};
  }
}

// The caller's buffer will do for a tensor that is stored as it is, unless a kernel could load past the buffer's end.
void place_ports(const ir::Graph& graph, const Options& options, MemoryPlan& memory) {
  const auto is_stored_as_it_is = [&](ir::TensorId id) { return memory.encodings[id].offset == 0; };
  for (const auto& [port, id] : llvm::enumerate(graph.inputs)) {
    if (is_stored_as_it_is(id) && options.inputs_have_slack) memory.addresses[id] = {input_space(port), 0};
  }
  const std::vector<int> reads = graph.count_reads();  // The caller's is one.
  for (const auto& [port, id] : llvm::enumerate(graph.outputs)) {
    if (is_stored_as_it_is(id) && reads[id] == 1) memory.addresses[id] = {output_space(port), 0};
  }
}

void place_states(const ir::Graph& graph, MemoryPlan& memory) {
  Bytes& space = memory.initial_state;
  for (const ir::State& state : graph.states) {
    memory.addresses[state.before] = {Space::State, std::ssize(space)};
    const Bytes stored = toggle_storage(memory.encodings[state.before], *state.initial);
    space.insert(space.end(), stored.begin(), stored.end());
    space.resize(round_up(std::ssize(space), kAlignment));
  }
  if (!space.empty()) space.resize(space.size() + kSlackBytes);
}

}  // namespace

MemoryPlan plan_memory(const ir::Graph& graph, std::span<const Shares> groups, const Options& options) {
  MemoryPlan memory = {choose_encodings(graph), plan::share_storage(graph, 1), find_skipped_gathers(graph, groups),
                       std::vector(graph.tensors.size(), Address{Space::Arena, 0})};
  for (const Shares& shares : groups) place_rolling(shares.front(), memory);
  place_ports(graph, options, memory);
  place_states(graph, memory);
  place_in_arena(graph, groups, memory);
  return memory;
}

}  // namespace npu::highway
