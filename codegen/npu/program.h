// A compiled model, before it is printed as assembly.
#pragma once

#include <string>
#include <vector>

#include "codegen/npu/compile.h"
#include "codegen/npu/emit.h"

namespace npu::backend {

// The code for one operator.
struct Task {
  std::string name;  // The operator's.
  std::vector<ir::TensorId> outputs;
  std::string title;                  // "layer 3".
  std::string summary;                // What it does, for those who read the assembly.
  LayerCode code;                     // Its slots count from the start of its staging.
  std::vector<ir::TensorId> tensors;  // At least the constants that it reads.
  bool calls_kernel = false;
  Interval staging;        // Its bytes of the scratchpad, with the end left out.
  size_t prologue_at = 0;  // The task, this or an earlier one, before whose body its prologue goes.
};

struct Program {
  isa::Cpu cpu;
  ir::Graph graph;
  Homes homes;
  std::vector<Task> tasks;
  std::string kernels;  // The assembly of the hand-written ones that tasks call.
  int64_t scratchpad_bytes = 0;
};

Program compile_to_program(const ir::Graph& graph, const isa::Cpu& cpu);

// How constants and initial states get into the assembly: written out, or by `.incbin` of a file named as the
// tensor's symbol.
enum class Constants { Inline, Included };

struct Listing {
  std::string text;
  std::vector<OperatorLines> operators;
};

Listing print_assembly(const Program& program, Constants constants);

}  // namespace npu::backend
