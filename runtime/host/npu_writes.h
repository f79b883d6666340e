// Follows an emulated program's writes into the tensors of the graph that it computes.
//
// Memory is reused, and the engines overlap one layer with the next, so there is no moment at which to read a tensor.
// It is pieced together instead, from what its own operator's instructions write as each of them completes. One
// that rolls through a buffer moves on to its next window when the current one has had all its bytes.
#pragma once

#include <map>

#include "codegen/npu/compile.h"
#include "emu/observer.h"
#include "runtime/host/runner.h"

namespace npu::runtime {

struct PlacedTensor {
  ir::TensorId id = 0;
  SpaceId space = kGlobalSpace;
  Interval bytes;        // If it rolls, only the first of them are its own.
  bool is_copy = false;  // Parts of it may be in place already, and then its operator does not write them.
  std::vector<backend::Window> windows;
};

class TensorMap {
 public:
  // For a compiled program.
  TensorMap(const Executable& executable, const ir::Graph& graph, std::span<const backend::OperatorLines> operators);

  // For any other: every instruction may write every output.
  TensorMap(const Executable& executable, const ir::Graph& graph);

  std::span<const PlacedTensor> made_at(uint32_t code_address) const;

 private:
  std::vector<PlacedTensor> tensors_;
  std::map<uint32_t, std::span<const PlacedTensor>> made_from_;  // By the address at which a stretch of code starts.
};

void watch_tensors(emu::Emulator& emulator, const TensorMap& map, const Batch& inputs, Batch& outputs,
                   const Watcher& watcher);

// The last instruction to write the byte.
std::optional<Diagnostic> find_last_writer(emu::Emulator& emulator, const TensorMap& map, const Batch& inputs,
                                           ir::TensorId tensor, int64_t sample, int64_t byte);

}  // namespace npu::runtime
