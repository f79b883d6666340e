// Decides where each tensor lives. An activation stays in the scratchpad from its maker to its last reader if there is
// room, and goes through the arena in global memory if not. One that lies inside another goes where that one does.
//
//   scratchpad   | resident activations | cache | staging: each layer's weights, tiles and temporaries |
#pragma once

#include <string>
#include <vector>

#include "codegen/plan/copies.h"
#include "codegen/plan/stripes.h"
#include "support/base/diagnostic.h"
#include "support/executable/configuration.h"

namespace npu::backend {

// Everything that the compiler places starts on a multiple of this.
constexpr int64_t kAlignmentBytes = 16;

// Another division of the memory may still work.
struct OutOfRoom : Error {
  OutOfRoom(std::string_view operator_name, const Configuration& configuration);
};

// A constant, a port or a state has memory of its own. If it is cached, the scratchpad has a copy too.
struct Home {
  enum class Kind { Own, Cached, Arena, Scratchpad };

  Kind kind = Kind::Own;
  int64_t offset = 0;
};

struct Homes {
  std::vector<Home> of;  // By TensorId.
  std::vector<plan::Storage> storage;
  std::vector<GlobalRegion> regions;  // Where each is, unless it is resident.
  int64_t arena_bytes = 0;
  int64_t resident_bytes = 0;  // With the cache.

  // Those bytes are a buffer of their own. The scheduler then knows that a routine's arguments miss the staging.
  bool are_apart = false;

  bool is_resident(ir::TensorId tensor) const { return of[tensor].kind == Home::Kind::Scratchpad; }
  bool is_cached(ir::TensorId tensor) const { return of[tensor].kind == Home::Kind::Cached; }

  // For a tensor that is cached or has no memory of its own: the symbol of its place, and the buffer that has that.
  std::string placed_symbol(ir::TensorId tensor) const;
  std::string buffer_symbol(ir::TensorId tensor) const;
};

std::string tensor_symbol(ir::TensorId tensor);
std::string cache_symbol(ir::TensorId tensor);

// The groups' rolling buffers are always resident. The operators at `kernel_steps` need the whole chip, so no tensor
// is resident across them.
Homes choose_homes(const ir::Graph& graph, int64_t capacity_bytes, std::span<const plan::Group> groups,
                   std::span<const size_t> kernel_steps);

// Caches each of `tensors` for which `capacity_bytes` still has room. No operator makes them.
void cache_tensors(const ir::Graph& graph, std::span<const ir::TensorId> tensors, int64_t capacity_bytes, Homes& homes);

}  // namespace npu::backend
