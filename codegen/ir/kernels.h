// What the stages share to carry hand-written kernels, of which passes and most back ends know nothing.
//
// A graph computes each kernel's specification with ordinary operators. While the passes run, the graph is cut at the
// tensors that a kernel reads and writes. Those are then ports, so no pass fuses them away or looks through them:
//
//   ... --> x --> specification --> y          y' --> ...
//           |                       |          ^
//        output                  output      input
#pragma once

#include <span>
#include <string_view>

#include "codegen/ir/graph.h"

namespace npu::ir {

// The tensors of one of `Graph::kernels`. A constant input has none, and nor has an output that nothing needs.
struct KernelTensors {
  std::vector<std::optional<TensorId>> inputs;
  std::vector<std::optional<TensorId>> outputs;

  bool is_needed() const;
};

std::vector<KernelTensors> find_kernel_tensors(const Graph& graph);

// How many ports the graph had of its own.
struct OwnPorts {
  size_t inputs = 0;
  size_t outputs = 0;
};

OwnPorts cut_at_kernels(Graph& graph);
void join_at_kernels(Graph& graph, OwnPorts own);

// Moves operators ahead of their first readers, where they are not there already.
void sort_operators(Graph& graph);

// Fails at `path` unless the ports that it declares fit the call's, in order. `kind` is "input" or "output".
void check_kernel_ports(std::string_view kind, std::span<const Port> declared, std::span<const Port> wanted,
                        const KernelCall& call, const std::string& path);

}  // namespace npu::ir
