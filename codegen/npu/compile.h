// The NPU back end. It hands the assembler the same text that a person would, so what `npu-cc -S` prints is exactly
// what runs. Each function takes an optimised graph.
#pragma once

#include <string>

#include "codegen/ir/graph.h"
#include "codegen/npu/options.h"
#include "isa/lib/cpu.h"
#include "support/base/diagnostic.h"

namespace npu::backend {

std::string compile_to_assembly(const ir::Graph& graph, const isa::Cpu& cpu, const Options& options = {});
Bytes compile_to_object(const ir::Graph& graph, const isa::Cpu& cpu, const Options& options = {});
Bytes compile_to_executable(const ir::Graph& graph, const isa::Cpu& cpu, const Options& options = {});

// Assembles each hand-written kernel once, for its warnings, and returns the files that they include.
std::vector<std::string> survey_kernels(const ir::Graph& graph, const isa::Cpu& cpu, const Options& options,
                                        Diagnostics& diagnostics);

// What a rolling buffer holds of its tensor during one stripe.
struct Window {
  int64_t offset = 0;  // In the tensor, of the buffer's first byte.
  int64_t bytes = 0;
  int64_t written_bytes = 0;  // By the tensor's operator, during this stripe.
};

// Lines of the assembly, counted from 1, that write an operator's output, and the symbol at which that lies. An
// operator that runs in stripes has several such runs of lines. Code that they call counts as theirs.
struct OperatorLines {
  ir::TensorId output = 0;
  std::string symbol;
  Interval lines;
  std::vector<Window> windows;  // In order. There are none unless the output rolls.
};

// The same program with a line table, for those who watch it run.
struct MappedExecutable {
  Bytes bytes;
  std::vector<OperatorLines> operators;  // By rising line.
};

constexpr std::string_view kProgramName = "<compiled model>";  // The assembly's name, there and in errors.

MappedExecutable compile_to_mapped_executable(const ir::Graph& graph, const isa::Cpu& cpu, const Options& options = {});

}  // namespace npu::backend
