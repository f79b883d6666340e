// What an operation works with, and what each one does.
#pragma once

#include <functional>

#include "emu/ethos_u/filters.h"
#include "emu/ethos_u/memory.h"
#include "isa/ethos_u/operations.h"

namespace npu::ethos_u {

struct Machine {
  Machine(const Model& model, bool sanitize) : memory(model, budget, sanitize) {}

  Budget budget;
  Memory memory;
  Configuration configuration;
  Registers registers{};
  Array ofm;  // As the latest operation wrote it: [height, width, depth].

  FilterCache filters;
  Bytes sums;  // Kept, since fresh memory costs more than a convolution's arithmetic does.
};

void execute(Machine& m, const NPU_OP_DMA_START& op);
void execute(Machine& m, const NPU_OP_CONV& op);
void execute(Machine& m, const NPU_OP_DEPTHWISE& op);
void execute(Machine& m, const NPU_OP_POOL& op);
void execute(Machine& m, const NPU_OP_ELEMENTWISE& op);

// These change no memory. What they order is the sanitizer's concern.
inline void execute(Machine& /*m*/, const NPU_OP_DMA_WAIT& /*op*/) {}
inline void execute(Machine& /*m*/, const NPU_OP_KERNEL_WAIT& /*op*/) {}
inline void execute(Machine& /*m*/, const NPU_OP_STOP& /*op*/) {}
inline void execute(Machine& /*m*/, const NPU_OP_IRQ& /*op*/) {}
inline void execute(Machine& /*m*/, const NPU_OP_PMU_MASK& /*op*/) {}

}  // namespace npu::ethos_u
