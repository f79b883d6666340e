#include "codegen/npu/calls.h"

#include <utility>

#include "codegen/ir/kernels.h"
#include "support/base/diagnostic.h"

namespace npu::backend {
namespace {

// A constant gets a tensor here, and so does an output that only the kernel wants.
Call bind(ir::Graph& graph, const ir::KernelCall& kernel, const ir::KernelTensors& tensors) {
  Call call = {kernel};
  for (size_t i = 0; i < kernel.inputs.size(); ++i) {
    const Port& port = kernel.inputs[i];
    if (!tensors.inputs[i] && port.required.empty()) {
      fail_at(kernel.path, "takes '{}', but in its specification no output that is wanted depends on that", port.name);
    }
    call.inputs.push_back(tensors.inputs[i]
                              ? *tensors.inputs[i]
                              : graph.add({port.name, port.type, {}, std::make_shared<Bytes>(port.required)}));
  }
  for (size_t i = 0; i < kernel.outputs.size(); ++i) {
    const Port& port = kernel.outputs[i];
    call.outputs.push_back(tensors.outputs[i] ? *tensors.outputs[i] : graph.add({port.name, port.type}));
  }
  return call;
}

// No side has its shape, so that none seems to be read element by element.
ir::Operator placeholder(const Call& call, ir::TensorId output) {
  ir::Operator op = {.sources = {call.kernel.name}, .shape = {1}, .output = output};
  for (const ir::TensorId id : call.inputs) op.sides.push_back({id});
  for (size_t i = 0; call.outputs[i] != output; ++i) op.sides.push_back({call.outputs[i]});
  return op;
}

// A specification's own states go with it. Tensors keep their ids.
void remove_unneeded(ir::Graph& graph) {
  std::vector<std::vector<ir::TensorId>> sources(graph.tensors.size());
  for (const ir::State& state : graph.states) sources[state.before] = {state.after};
  for (const ir::Operator& op : graph.operators) {
    for (const ir::View* view : op.reads()) sources[op.output].push_back(view->tensor);
  }
  std::vector<bool> is_needed(sources.size());
  for (std::vector<ir::TensorId> pending = graph.outputs; !pending.empty();) {
    const ir::TensorId id = pending.back();
    pending.pop_back();
    if (!is_needed[id]) pending.insert(pending.end(), sources[id].begin(), sources[id].end());
    is_needed[id] = true;
  }
  std::erase_if(graph.states, [&](const ir::State& state) { return !is_needed[state.before]; });
  std::erase_if(graph.operators, [&](const ir::Operator& op) { return !is_needed[op.output]; });
}

}  // namespace

std::map<ir::TensorId, Call> replace_specifications(ir::Graph& graph) {
  std::map<ir::TensorId, Call> calls;
  const std::vector<ir::KernelTensors> tensors = ir::find_kernel_tensors(graph);
  for (size_t i = 0; i < tensors.size(); ++i) {
    if (!tensors[i].is_needed()) continue;
    const Call call = bind(graph, graph.kernels[i], tensors[i]);
    for (const ir::TensorId output : call.outputs) calls[output] = call;
  }
  if (calls.empty()) return calls;

  std::erase_if(graph.operators, [&](const ir::Operator& op) { return calls.contains(op.output); });
  for (const auto& [output, call] : calls) graph.operators.push_back(placeholder(call, output));
  remove_unneeded(graph);
  ir::sort_operators(graph);

  for (ir::Operator& op : std::exchange(graph.operators, {})) {
    const auto call = calls.find(op.output);
    if (call == calls.end()) {
      graph.operators.push_back(std::move(op));
    } else if (op.output == call->second.outputs.front()) {
      for (const ir::TensorId output : call->second.outputs)
        graph.operators.push_back(placeholder(call->second, output));
    }
  }
  return calls;
}

}  // namespace npu::backend
