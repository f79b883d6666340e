#include "runtime/fuzz/graph_maker.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "codegen/ir/verify.h"
#include "support/base/diagnostic.h"

namespace npu::fuzz {
namespace {

template <typename Draw>
ir::TensorId add_constant(GraphMaker& make, const TensorType& type, const Draw& draw) {
  auto bytes = std::make_shared<Bytes>(type.bytes());
  runtime::fill(type.element, *bytes, draw);
  return make.graph.add({make.fresh_name(), type, std::nullopt, bytes});
}

template <typename T>
void extend(std::vector<T>& list, const std::vector<T>& more) {
  list.insert(list.end(), more.begin(), more.end());
}

}  // namespace

std::string GraphMaker::fresh_name() const { return format("{}/t{}", name, graph.tensors.size()); }

ir::TensorId GraphMaker::input(const TensorType& type, std::optional<Quantization> quantization) {
  return graph.inputs.emplace_back(graph.add({fresh_name(), type, quantization}));
}

ir::TensorId GraphMaker::constant(const TensorType& type, Interval range) {
  return add_constant(*this, type, [&] { return random.one_in(16) ? extreme_value(range) : any_value(range); });
}

ir::TensorId GraphMaker::constant(const TensorType& type) {
  if (!is_float(type.element)) return constant(type, value_range(type.element));
  return add_constant(*this, type, [&] { return any_value(type.element); });
}

ir::TensorId GraphMaker::emit(ir::Operator op, ElementType type) {
  op.sources = {fresh_name()};
  op.output = graph.add({fresh_name(), {type, op.shape}});
  return graph.operators.emplace_back(std::move(op)).output;
}

ir::TensorId GraphMaker::state(const TensorType& type) {
  const ir::TensorId before = constant(type);
  graph.states.push_back({before, before, std::exchange(graph.tensors[before].constant, nullptr)});
  return before;
}

ir::View GraphMaker::operand(const TensorType& type) {
  for (ir::TensorId id = 0; id < std::ssize(graph.tensors); ++id) {
    const TensorType& has = graph[id].type;
    if (has.element == type.element && has.bytes() == type.bytes() && random.one_in(3)) return {id, type.shape};
  }
  return whole(random.one_in(2) ? input(type) : constant(type));
}

int64_t GraphMaker::awkward_extent(int64_t limit) {
  const int64_t power = int64_t{1} << random.between(1, 7);
  const int64_t near_a_power = power + random.between(-1, 1);
  return near_a_power <= limit && !random.one_in(4) ? near_a_power : random.between(1, limit);
}

Shape GraphMaker::broadcast_from(Shape shape) {
  for (int64_t& extent : shape) extent = random.one_in(2) ? 1 : extent;
  return shape;
}

Shape GraphMaker::any_factors(int64_t count, size_t rank) {
  Shape shape(rank, 1);
  for (int64_t prime = 2; count > 1; ++prime) {
    for (; count % prime == 0; count /= prime) shape[random.between(0, std::ssize(shape) - 1)] *= prime;
  }
  return shape;
}

Case GraphMaker::finish() && {
  with_context(name, [&] { ir::verify(graph); });
  Batch inputs = make_outputs(graph.ports(graph.inputs), {.samples = 2, .has_sample_dimension = true});
  for (size_t port = 0; port < inputs.arrays.size(); ++port) {
    const ElementType type = inputs.arrays[port].type.element;
    runtime::fill(type, inputs.sample(port, 0), [&] { return any_value(type); });
    runtime::fill(type, inputs.sample(port, 1),
                  [&] { return random.one_in(8) ? any_value(type) : extreme_value(type); });
  }
  return {std::move(name), std::move(graph), std::move(inputs)};
}

Case merge(std::span<const Case> cases) {
  Case merged = {format("{} to {}", cases.front().name, cases.back().name), {}, cases.front().inputs};
  merged.inputs.arrays.clear();
  for (const Case& test : cases) {
    ir::Graph graph = test.graph;
    std::vector<ir::TensorId> new_ids(graph.tensors.size());
    std::iota(new_ids.begin(), new_ids.end(), merged.graph.tensors.size());
    graph.renumber(new_ids);
    extend(merged.graph.tensors, graph.tensors);
    extend(merged.graph.operators, graph.operators);
    extend(merged.graph.inputs, graph.inputs);
    extend(merged.graph.outputs, graph.outputs);
    extend(merged.graph.states, graph.states);
    extend(merged.inputs.arrays, test.inputs.arrays);
  }
  return merged;
}

}  // namespace npu::fuzz
