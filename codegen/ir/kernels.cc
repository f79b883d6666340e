#include "codegen/ir/kernels.h"

#include <algorithm>
#include <map>
#include <numeric>
#include <utility>

#include "support/base/diagnostic.h"
#include "support/base/text.h"

namespace npu::ir {
namespace {

// Where a copy has taken a tensor's name, the original comes first.
std::map<std::string, TensorId> index_by_name(const Graph& graph) {
  std::map<std::string, TensorId> ids;
  for (TensorId id = 0; id < std::ssize(graph.tensors); ++id) {
    if (!graph[id].constant) ids.emplace(graph[id].name, id);
  }
  return ids;
}

std::vector<std::optional<size_t>> find_makers(const Graph& graph) {
  std::vector<std::optional<size_t>> makers(graph.tensors.size());
  for (size_t step = 0; step < graph.operators.size(); ++step) makers[graph.operators[step].output] = step;
  return makers;
}

// A pass may have merged the operator before a specification into it. That one is not to blame for a wrong kernel.
void name_after_kernels(Graph& graph) {
  const std::vector<std::optional<size_t>> makers = find_makers(graph);
  const std::vector<KernelTensors> tensors = find_kernel_tensors(graph);
  for (size_t i = 0; i < tensors.size(); ++i) {
    for (const std::optional<TensorId> id : tensors[i].outputs) {
      if (id) graph.operators[*makers[*id]].sources = {graph.kernels[i].name};
    }
  }
}

std::string describe(const Port& port) {
  std::string text = format("'{}' is {}", port.name, to_string(port.type));
  if (const auto& grid = port.quantization)
    append(text, " with scale {} and zero point {}", grid->scale, grid->zero_point);
  return text;
}

// Ports are bound by position. One name in common may be chance, but all of them are not.
bool is_shuffled(std::span<const Port> declared, std::span<const Port> wanted) {
  return std::ranges::is_permutation(declared, wanted, {}, &Port::name, &Port::name) &&
         !std::ranges::equal(declared, wanted, {}, &Port::name, &Port::name);
}

}  // namespace

bool KernelTensors::is_needed() const {
  return std::ranges::any_of(outputs, [](const std::optional<TensorId>& id) { return id.has_value(); });
}

std::vector<KernelTensors> find_kernel_tensors(const Graph& graph) {
  if (graph.kernels.empty()) return {};
  const std::map<std::string, TensorId> ids = index_by_name(graph);
  const std::vector<std::optional<size_t>> makers = find_makers(graph);
  const auto find = [&](const Port& port) -> std::optional<TensorId> {
    const auto named = ids.find(port.name);
    if (!port.required.empty() || named == ids.end() || graph[named->second].type != port.type) return std::nullopt;
    return named->second;
  };
  std::vector<KernelTensors> all;
  for (const KernelCall& call : graph.kernels) {
    KernelTensors& tensors = all.emplace_back();
    for (const Port& port : call.inputs) tensors.inputs.push_back(find(port));
    for (const Port& port : call.outputs) {
      const std::optional<TensorId> id = find(port);
      tensors.outputs.push_back(id && makers[*id] ? id : std::nullopt);
    }
  }
  return all;
}

OwnPorts cut_at_kernels(Graph& graph) {
  const OwnPorts own = {graph.inputs.size(), graph.outputs.size()};
  std::vector<std::optional<size_t>> hidden = find_makers(graph);
  for (const TensorId id : graph.results()) hidden[id].reset();
  const auto expose = [&](std::optional<TensorId> id) {
    if (id && std::exchange(hidden[*id], std::nullopt)) graph.outputs.push_back(*id);
  };

  std::vector<TensorId> read_as(graph.tensors.size());
  std::iota(read_as.begin(), read_as.end(), 0);
  for (const KernelTensors& tensors : find_kernel_tensors(graph)) {
    if (tensors.is_needed()) std::ranges::for_each(tensors.inputs, expose);
    for (const std::optional<TensorId> id : tensors.outputs) {
      expose(id);
      if (id) read_as[*id] = graph.inputs.emplace_back(graph.add(graph[*id]));
    }
  }
  for (Operator& op : graph.operators) {
    for (View* view : op.reads()) view->tensor = read_as[view->tensor];
  }
  return own;
}

void join_at_kernels(Graph& graph, OwnPorts own) {
  if (graph.kernels.empty()) return;
  const std::vector<TensorId> stand_ins(graph.inputs.begin() + static_cast<ptrdiff_t>(own.inputs), graph.inputs.end());
  graph.inputs.resize(own.inputs);
  graph.outputs.resize(own.outputs);

  std::vector<bool> is_stand_in(graph.tensors.size());
  for (const TensorId id : stand_ins) is_stand_in[id] = true;
  std::vector<Tensor> tensors = std::exchange(graph.tensors, {});
  std::vector<TensorId> new_ids(tensors.size());
  for (size_t id = 0; id < tensors.size(); ++id) {
    if (!is_stand_in[id]) new_ids[id] = graph.add(std::move(tensors[id]));
  }
  const std::map<std::string, TensorId> ids = index_by_name(graph);
  for (const TensorId id : stand_ins) new_ids[id] = ids.at(tensors[id].name);
  graph.renumber(new_ids);
  sort_operators(graph);
  name_after_kernels(graph);
}

// Depth first, on a stack of our own: a chain of operators may be as long as the graph.
void sort_operators(Graph& graph) {
  std::vector<std::optional<size_t>> unvisited = find_makers(graph);
  std::vector<Operator> operators = std::exchange(graph.operators, {});
  std::vector<size_t> pending;
  const auto visit = [&](TensorId id) {
    const std::optional<size_t> maker = std::exchange(unvisited[id], std::nullopt);
    if (maker) pending.push_back(*maker);
    return maker.has_value();
  };
  for (const Operator& root : operators) {
    for (visit(root.output); !pending.empty();) {
      Operator& op = operators[pending.back()];
      if (std::ranges::any_of(op.reads(), visit, &View::tensor)) continue;
      graph.operators.push_back(std::move(op));
      pending.pop_back();
    }
  }
}

void check_kernel_ports(std::string_view kind, std::span<const Port> declared, std::span<const Port> wanted,
                        const KernelCall& call, const std::string& path) {
  if (declared.size() != wanted.size()) {
    fail_at(path, "declares {} {}{}, but the operator '{}' has {}{}{}", declared.size(), kind,
            declared.size() == 1 ? "" : "s", call.name, wanted.size(), wanted.empty() ? "" : ": ",
            join(wanted, ", ", describe));
  }
  if (is_shuffled(declared, wanted)) {
    const auto quote = [](const Port& port) { return format("'{}'", port.name); };
    fail_at(
        path,
        "declares its {}s as {}, but the operator '{}' has them as {}; ports go by position, so reorder or rename them",
        kind, join(declared, ", ", quote), call.name, join(wanted, ", ", quote));
  }
  for (size_t i = 0; i < declared.size(); ++i) {
    const bool both_are_quantized = declared[i].quantization && wanted[i].quantization;
    if (declared[i].type == wanted[i].type &&
        (!both_are_quantized || declared[i].quantization == wanted[i].quantization))
      continue;
    fail_at(path, "its {} {}, but in the operator '{}', {}", kind, describe(declared[i]), call.name,
            describe(wanted[i]));
  }
}

}  // namespace npu::ir
