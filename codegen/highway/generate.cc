#include "codegen/highway/generate.h"

#include <llvm/ADT/STLExtras.h>

#include "codegen/highway/contraction.h"
#include "codegen/highway/copies.h"
#include "codegen/highway/fusion.h"
#include "codegen/highway/reduction.h"
#include "codegen/highway/turns.h"

namespace npu::highway {
namespace {

// Adds no step for a tensor that lies in the caller's buffer.
void write_transfer(Builder& builder, Address from, Address to, ir::TensorId id) {
  if (from.space == to.space) return;
  const int64_t bytes = builder.graph()[id].type.bytes();
  builder.add_step("transfer", Transfer{from, to, bytes, -builder.encoding(id).offset},
                   builder.count_parts(cycles_to_copy(bytes)));
}

void write_operator(Builder& builder, LayerCache& layers, const ir::Operator& op) {
  std::visit(llvm::makeVisitor([&](const ir::Contraction& core) { write_core(builder, op, core, layers); },
                               [&](const auto& core) { write_core(builder, op, core); }),
             op.core);
}

// Each output is handed over as soon as it is made, which frees its room in the arena.
void write_operators(Builder& builder, std::span<const Shares> groups) {
  const ir::Graph& graph = builder.graph();
  std::map<ir::TensorId, Address> outputs;
  for (const auto& [port, id] : llvm::enumerate(graph.outputs)) outputs[id] = {output_space(port), 0};
  LayerCache layers;
  const auto write = [&](const ir::Operator& op) { write_operator(builder, layers, op); };
  auto group = groups.begin();
  for (int64_t next = 0; next < std::ssize(graph.operators);) {
    if (builder.skipped_gathers().contains(graph.operators[next].output)) {
      ++next;
      continue;
    }
    builder.free_scratch();
    const int64_t first_step = builder.count_steps();
    int64_t last = next;
    if (group != groups.end() && group->front().steps.min == next) {
      last = group->front().steps.max;
      write_group(builder, *group++, write);
    } else {
      write(graph.operators[next]);
    }
    for (; next <= last; ++next) builder.add_milestone(first_step, graph.operators[next].output);
    const ir::TensorId made = graph.operators[last].output;
    if (outputs.contains(made)) write_transfer(builder, builder.tensor(made), outputs[made], made);
  }
}

}  // namespace

Program generate(const ir::Graph& graph, const Options& options) {
  const std::vector<Shares> groups = choose_groups(graph, options.threads);
  Builder builder(graph, groups, options);
  for (const auto& [port, id] : llvm::enumerate(graph.inputs)) {
    write_transfer(builder, {input_space(port), 0}, builder.tensor(id), id);
  }
  write_operators(builder, groups);

  // Last, because any operator may read a state's old value.
  for (const ir::State& state : graph.states) {
    write_copy(builder, builder.tensor(state.after), builder.tensor(state.before), 1,
               {{graph[state.after].type.bytes()}});
  }
  return std::move(builder).finish();
}

}  // namespace npu::highway
