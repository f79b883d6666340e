#include "codegen/highway/memory.h"

#include <algorithm>

#include "codegen/plan/arena.h"

namespace npu::highway {
namespace {

// For each tensor that owns a part of the arena.
std::vector<std::optional<Interval>> arena_lifetimes(const ir::Graph& graph, std::span<const plan::Storage> storage) {
  std::vector<std::optional<Interval>> lives = plan::lifetimes(graph, storage);
  for (const ir::TensorId id : graph.inputs) lives[id] = Interval{-1, -1};
  for (int64_t step = 0; step < std::ssize(graph.operators); ++step) {
    for (const ir::View* view : graph.operators[step].reads()) {
      if (std::optional<Interval>& life = lives[view->tensor]) life->max = std::max(life->max, step);
    }
  }
  for (const ir::State& state : graph.states) {
    if (std::optional<Interval>& life = lives[state.after]) life->max = std::ssize(graph.operators);
  }
  return lives;
}

void place_in_arena(const ir::Graph& graph, MemoryPlan& memory) {
  const std::vector<std::optional<Interval>> lives = arena_lifetimes(graph, memory.storage);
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

void place_states(const ir::Graph& graph, MemoryPlan& memory) {
  Bytes& space = memory.initial_state;
  for (const ir::State& state : graph.states) {
    memory.addresses[state.before] = {Space::State, std::ssize(space)};
    const Bytes stored = toggle_storage(graph[state.before].type.element, *state.initial);
    space.insert(space.end(), stored.begin(), stored.end());
    space.resize(round_up(std::ssize(space), kAlignment));
  }
  if (!space.empty()) space.resize(space.size() + kSlackBytes);
}

}  // namespace

std::string_view stored_type(ElementType type) {
  constexpr std::string_view kTypes[] = {"uint8_t", "uint8_t", "int16_t", "int32_t", "int64_t", "float", "Bf16"};
  return kTypes[static_cast<int>(type)];
}

int32_t stored_offset(ElementType type) { return type == ElementType::I8 ? -128 : 0; }

Bytes toggle_storage(ElementType type, ByteSpan bytes) {
  Bytes toggled(bytes.begin(), bytes.end());
  if (type != ElementType::I8) return toggled;
  for (uint8_t& byte : toggled) byte ^= 0x80;
  return toggled;
}

MemoryPlan plan_memory(const ir::Graph& graph) {
  MemoryPlan memory = {plan::share_storage(graph, 1), std::vector<Address>(graph.tensors.size())};
  place_in_arena(graph, memory);
  place_states(graph, memory);
  return memory;
}

}  // namespace npu::highway
