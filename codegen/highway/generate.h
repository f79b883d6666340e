// The CPU back end: turns a graph into C++ on Highway's portable vectors. The code is the hand-written kernels, one
// small struct for each form of fused expression, and a function that calls a kernel for each operator.
#pragma once

#include <string>

#include "codegen/ir/graph.h"

namespace npu::highway {

// What a compiled `Program` exports, with C linkage. The constants and the arena start on `kAlignment` boundaries.
constexpr const char* kRunSymbol = "npu_highway_run";
constexpr const char* kTargetSymbol = "npu_highway_target";
// Unless it is null, `show` is called after each operator with its output as the arena stores it.
using ShowFunction = void(void* context, int tensor, const void* stored);
using RunFunction = void(const uint8_t* constants, uint8_t* arena, const void* const* inputs, void* const* outputs,
                         ShowFunction* show, void* context);
using TargetFunction = const char*();

struct Program {
  std::string source;  // Includes nothing but Highway and the standard library, and suits every target of Highway's.
  Bytes constants;     // Packed weights and tables, which the compiler need not see.
  int64_t arena_bytes = 0;
};

Program generate(const ir::Graph& graph);

// One file that also holds the constants, and defines `npu_model_run` and `npu_model_arena_bytes`.
std::string generate_standalone(const ir::Graph& graph);

}  // namespace npu::highway
