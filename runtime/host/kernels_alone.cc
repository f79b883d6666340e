#include "runtime/host/kernels_alone.h"

#include <map>

#include <llvm/ADT/STLExtras.h>

#include "codegen/ir/kernels.h"
#include "codegen/npu/routine.h"
#include "codegen/reference/interpreter.h"
#include "emu/run_error.h"

namespace npu::runtime {
namespace {

using Histories = std::map<ir::TensorId, Bytes>;  // Each tensor's samples, end to end.

Histories record_inputs(const ir::Graph& graph, std::span<const ir::KernelTensors> kernels, const Batch& inputs) {
  Histories histories;
  for (const ir::KernelTensors& kernel : kernels) {
    for (const std::optional<ir::TensorId> id : kernel.inputs) {
      if (id) histories[*id] = {};
    }
  }
  reference::interpret(graph, inputs, [&](ir::TensorId id, int64_t /*sample*/, ByteSpan bytes) {
    if (histories.contains(id)) llvm::append_range(histories[id], bytes);
  });
  return histories;
}

Batch gather_inputs(const ir::KernelCall& call, const ir::KernelTensors& tensors, const Histories& histories,
                    const Batch& model_inputs) {
  Batch batch = make_outputs(call.inputs, model_inputs);
  for (size_t port = 0; port < call.inputs.size(); ++port) {
    const std::optional<ir::TensorId> id = tensors.inputs[port];
    const int64_t bytes = call.inputs[port].type.bytes();
    for (int64_t sample = 0; sample < batch.samples; ++sample) {
      const ByteSpan value =
          id ? ByteSpan(histories.at(*id)).subspan(sample * bytes, bytes) : ByteSpan(call.inputs[port].required);
      std::ranges::copy(value, batch.sample(port, sample).begin());
    }
  }
  return batch;
}

void run_alone(const ir::KernelCall& call, const Batch& inputs, const RunOptions& options) {
  const Bytes program = backend::read_routine(call.path, options.cpu, options.npu.include_folders).program;
  emu::Emulator emulator(parse_executable(program, call.path), call.path,
                         {.max_cycles = INT64_MAX, .threads = options.emulator_threads});
  Batch outputs = make_outputs(call.outputs, inputs);
  try {
    emulator.run(inputs, outputs);
  } catch (const emu::RunError& error) {
    std::vector<Diagnostic> diagnostics = error.diagnostics();
    diagnostics.push_back({Severity::Note, call.path, format("in the kernel for '{}', run by itself", call.name)});
    throw emu::RunError(std::move(diagnostics), call.name, error.sample);
  }
}

}  // namespace

void run_kernels_alone(const ir::Graph& graph, const Batch& inputs, const RunOptions& options) {
  if (!options.sanitize || graph.kernels.empty()) return;
  const std::vector<ir::KernelTensors> tensors = ir::find_kernel_tensors(graph);
  const Histories histories = record_inputs(graph, tensors, inputs);
  for (size_t i = 0; i < tensors.size(); ++i) {
    const ir::KernelCall& call = graph.kernels[i];
    if (tensors[i].is_needed()) run_alone(call, gather_inputs(call, tensors[i], histories, inputs), options);
  }
}

}  // namespace npu::runtime
