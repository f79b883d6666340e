// Turns a program's work into tasks: gives each its staging and its code, and moves loads ahead where there is room.
#pragma once

#include <variant>

#include "codegen/npu/calls.h"
#include "codegen/npu/program.h"
#include "codegen/npu/striped.h"

namespace npu::backend {

using Work = std::variant<Layer, StripedLayers, ir::Operator, Call>;  // The operator is a move or a gather.

// The program's homes are chosen. Staging has what they leave of the first `scratchpad_bytes`.
void make_tasks(Program& program, const Limits& limits, const Options& options, std::span<const Work> work,
                int64_t scratchpad_bytes, Run run);

}  // namespace npu::backend
