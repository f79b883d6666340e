// Gives each tensor and each block of packed data its place: among the constants, or in the workspace.
#pragma once

#include <map>

#include "codegen/cuda/generate.h"
#include "codegen/cuda/step.h"
#include "codegen/plan/arena.h"

namespace npu::cuda {

// The tensors that operators make for each other, with an empty block for each of the rest.
std::vector<plan::Block> inner_blocks(const ir::Graph& graph);

int64_t port_bytes(const ir::Graph& graph);  // Of one sample's inputs and outputs.

// In one launch: a chunk's worth, as far as 32-bit indices allow, or one where there is state.
int64_t max_samples(const ir::Graph& graph);

class Memory {
 public:
  // The graph's arguments and results get places in the workspace, and so do the tensors that have a block in `inner`.
  Memory(const ir::Graph& graph, std::vector<plan::Block> inner);

  int64_t workspace_bytes() const { return std::max(workspace_.bytes, kAlignmentBytes); }
  Buffer buffer(ir::TensorId id) const { return {workspace_.offsets[id], graph_[id].type.bytes()}; }
  Argument place(const Parameter& parameter);

  // A program that lacks only its kernels and launches.
  Program finish() &&;

 private:
  int64_t add_constant(const Bytes& bytes);

  const ir::Graph& graph_;
  plan::Placement workspace_;
  Bytes constants_;
  std::map<const Bytes*, int64_t> constant_tensors_;
};

}  // namespace npu::cuda
