// What the files of all units share. The generated header declares an `execute` for each instruction, and one that no
// file defines fails the link.
#pragma once

#include "emu/kernels/elements.h"
#include "emu/machine/machine.h"
#include "isa/pulse/operations.h"

namespace npu::pulse {

using emu::Machine;
using emu::Repeat;
using emu::Request;

constexpr isa::SpaceSet kGlobal{0b001};
constexpr isa::SpaceSet kScratchpad{0b010};
constexpr isa::SpaceSet kAccumulator{0b100};
constexpr isa::SpaceSet kOnChip{0b110};

// Pulse numbers its types as tensors do.
constexpr ElementType element_of(Type type) { return static_cast<ElementType>(type); }

inline int64_t size_of(Type type) { return static_cast<int64_t>(formulas::size_of(static_cast<int>(type))); }
inline Type lane_of(Type type) { return static_cast<Type>(formulas::lane_of(static_cast<int>(type))); }

}  // namespace npu::pulse
