// Looks for a tensor of the original model among the blocks that the compiled one wrote. Vela keeps no names, and makes
// a tensor in stripes of rows and slices of channels, so only the values can tell which block belongs where.
#pragma once

#include "runtime/ethos_u/vela_runner.h"

namespace npu::runtime {

struct Assembly {
  Bytes bytes;
  std::vector<const Block*> makers;  // For each element.
  double likeness = 0;               // 1 if it equals the tensor, and 0 if it is not much nearer than chance.
};

// Takes blocks that equal their part of the tensor. Nothing if they do not cover it.
std::optional<Assembly> assemble_exactly(const Array& tensor, std::span<const Block* const> blocks);

// Takes the nearest blocks that fit.
std::optional<Assembly> assemble_roughly(const Array& tensor, std::span<const Block* const> blocks);

}  // namespace npu::runtime
