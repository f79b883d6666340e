// Random graphs of a few layers, for holding the targets to the reference.
#pragma once

#include "runtime/check/case.h"

namespace npu::fuzz {

// Graph number `index` of the campaign that `seed` picks. It is the same on every machine.
runtime::Case random_graph(uint32_t seed, uint32_t index);

}  // namespace npu::fuzz
