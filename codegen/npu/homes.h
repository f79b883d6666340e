// Decides where each tensor lives. An activation stays in the scratchpad from its maker to its last reader if there is
// room, and goes through the arena in global memory if not. One that lies inside another goes where that one does.
//
//   scratchpad   | resident activations | staging: each layer's weights, tiles and temporaries |
#pragma once

#include <vector>

#include "codegen/plan/copies.h"
#include "support/executable/configuration.h"

namespace npu::backend {

// Everything that the compiler places starts on a multiple of this.
constexpr int64_t kAlignmentBytes = 16;

struct Home {
  enum class Kind { Own, Arena, Scratchpad };  // A constant, a port or a state has memory of its own.

  Kind kind = Kind::Own;
  int64_t offset = 0;
};

struct Homes {
  std::vector<Home> of;  // By TensorId.
  std::vector<plan::Storage> storage;
  int64_t arena_bytes = 0;
  int64_t resident_bytes = 0;

  bool is_resident(ir::TensorId tensor) const { return of[tensor].kind == Home::Kind::Scratchpad; }
};

// The operators at `kernel_steps` need the whole chip, so no tensor is resident across them.
Homes choose_homes(const ir::Graph& graph, const Configuration& configuration, std::span<const size_t> kernel_steps);

}  // namespace npu::backend
