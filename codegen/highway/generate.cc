#include "codegen/highway/generate.h"

#include "codegen/highway/contraction.h"
#include "codegen/highway/copies.h"
#include "codegen/highway/fusion.h"
#include "codegen/highway/reduction.h"
#include "codegen/highway/turns.h"

namespace npu::highway {
namespace {

void write_transfer(Builder& builder, std::string_view kernel, size_t port, ir::TensorId id) {
  const TensorType& type = builder.graph()[id].type;
  const Transfer plan = {static_cast<int64_t>(port), builder.tensor(id), type.bytes(), -stored_offset(type.element)};
  builder.add_step(kernel, plan, builder.count_parts(cycles_to_copy(type.bytes())));
}

void write_operator(Builder& builder, LayerCache& layers, const ir::Operator& op) {
  std::visit(
      [&]<typename Core>(const Core& core) {
        if constexpr (std::is_same_v<Core, ir::Contraction>) {
          write_core(builder, op, core, layers);
        } else {
          write_core(builder, op, core);
        }
      },
      op.core);
}

}  // namespace

Program generate(const ir::Graph& graph, int threads) {
  const std::vector<Shares> groups = choose_groups(graph, threads);
  Builder builder(graph, groups, threads);
  for (size_t port = 0; port < graph.inputs.size(); ++port) {
    write_transfer(builder, "take_input", port, graph.inputs[port]);
  }

  std::map<ir::TensorId, size_t> output_ports;
  for (size_t port = 0; port < graph.outputs.size(); ++port) output_ports[graph.outputs[port]] = port;
  LayerCache layers;
  const auto write = [&](const ir::Operator& op) { write_operator(builder, layers, op); };
  auto group = groups.begin();
  for (int64_t step = 0; step < std::ssize(graph.operators); ++step) {
    builder.free_scratch();
    if (group != groups.end() && group->front().steps.min == step) {
      step = group->front().steps.max;
      write_group(builder, *group++, write);
    } else {
      write(graph.operators[step]);
      builder.add_milestone(graph.operators[step].output);
    }
    if (const auto port = output_ports.find(graph.operators[step].output); port != output_ports.end()) {
      write_transfer(builder, "give_output", port->second, port->first);
    }
  }

  // Last, because any operator may read a state's old value.
  for (const ir::State& state : graph.states) {
    write_copy(builder, builder.tensor(state.after), builder.tensor(state.before), 1,
               {{graph[state.after].type.bytes()}});
  }
  return std::move(builder).finish();
}

}  // namespace npu::highway
