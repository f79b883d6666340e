// Turns a program's work into tasks: gives each its staging and its code, and moves loads ahead where there is room.
#pragma once

#include <variant>

#include "codegen/npu/calls.h"
#include "codegen/npu/program.h"
#include "codegen/npu/striped.h"

namespace npu::backend {

using Work = std::variant<Layer, StripedLayers, ir::Operator, Call>;  // The operator is a move or a gather.

struct Agenda {
  std::vector<Work> work;
  std::set<ir::TensorId> repeats;  // The outputs of the layers that may share their code.
  int64_t code_price = 1;
};

// The program's homes are chosen. Staging has what they leave of the first `scratchpad_bytes`.
void make_tasks(Program& program, const Limits& limits, const Options& options, const Agenda& agenda,
                int64_t scratchpad_bytes, Run run);

}  // namespace npu::backend
