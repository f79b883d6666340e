// The CUDA back end. Each operator becomes one launch of a kernel from codegen/cuda/kernels, to which generated code
// adds the shapes and the fused expression.
#pragma once

#include <string>
#include <vector>

#include "codegen/cuda/kernels/shapes.h"
#include "codegen/ir/graph.h"

namespace npu::cuda {

// Every tensor that is not constant lies in one workspace. Its offsets and sizes are given for one sample, and are all
// multiplied by the number of samples in a launch.
struct Buffer {
  int64_t offset = 0;
  int64_t bytes = 0;
};

struct Argument {
  bool constant = false;  // Whether `offset` is in `Program::constants`, and not in the workspace.
  int64_t offset = 0;
};

// A kernel takes the number of samples, and then a pointer for each argument.
struct Launch {
  std::string name;  // The operator's, as the model spells it.
  std::string kernel;
  Grid grid;
  std::vector<Argument> arguments;
  ir::TensorId output = 0;  // What it makes, and where that lies.
  Buffer result;
};

struct Program {
  std::string kernels;  // Source that needs `kernel_library()` before it. Equal kernels appear once.
  Bytes constants;
  std::vector<Launch> launches;
  std::vector<Buffer> inputs;
  std::vector<Buffer> outputs;
  int64_t workspace_bytes = 0;
  int64_t max_samples = 0;  // With more in one launch, an index would not fit in 32 bits.
};

// Both the constants and the workspace must start on a multiple of this.
constexpr int64_t kAlignmentBytes = 128;

Program generate(const ir::Graph& graph);

// The hand-written kernels as one text that includes nothing.
std::string kernel_library();

// One file that builds with nvcc alone, and defines
//   extern "C" int run_model(const void* const* inputs, void* const* outputs, size_t samples);
std::string export_source(const ir::Graph& graph);

}  // namespace npu::cuda
