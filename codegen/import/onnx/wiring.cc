#include "codegen/import/onnx/wiring.h"

#include <algorithm>
#include <queue>

#include "codegen/import/onnx/schema.pb.h"
#include "support/base/diagnostic.h"

namespace npu::onnx {

const std::string& name_of(const proto::Node& node) {
  return node.name().empty() && !node.outputs().empty() ? node.outputs(0) : node.name();
}

Wiring::Wiring(const proto::Graph& graph) : graph_(graph) {
  for (const proto::Tensor& tensor : graph.initializers()) define(tensor.name(), -1);
  for (const proto::SparseTensor& tensor : graph.sparse_initializers()) define(tensor.values().name(), -1);
  for (const proto::Declaration& input : graph.inputs())
    wires_.try_emplace(input.name());  // It may have an initializer.
  for (int i = 0; i < graph.nodes_size(); ++i) {
    for (const std::string& name : graph.nodes(i).outputs()) define(name, i);
  }
  for (int i = 0; i < graph.nodes_size(); ++i) {
    for (const std::string& name : graph.nodes(i).inputs()) {
      if (name.empty()) continue;
      if (!wires_.contains(name)) fail("'{}' reads '{}', which nothing makes", name_of(graph.nodes(i)), name);
      wires_.at(name).readers.push_back(i);
    }
    add_inner_reads(graph.nodes(i), i);
  }
  for (const proto::Declaration& output : graph.outputs()) {
    if (output.name().empty() || !wires_.contains(output.name())) fail("nothing makes the output '{}'", output.name());
    wires_.at(output.name()).is_output = true;
  }
  sort();
}

const proto::Node* Wiring::private_maker(const std::string& name) const {
  if (!has(name)) return nullptr;
  const Wire& wire = wires_.at(name);
  return wire.maker >= 0 && wire.readers.size() == 1 && !wire.is_output ? &graph_.nodes(wire.maker) : nullptr;
}

void Wiring::define(const std::string& name, int maker) {
  if (!name.empty() && !wires_.try_emplace(name, Wire{maker}).second) fail("'{}' is given a value twice", name);
}

void Wiring::add_inner_reads(const proto::Node& node, int reader) {
  const auto read = [&](const std::string& name) {
    if (!name.empty() && wires_.contains(name)) wires_.at(name).readers.push_back(reader);
  };
  for (const proto::Attribute& attribute : node.attributes()) {
    for (const proto::Node& inner : attribute.graph().nodes()) {
      std::ranges::for_each(inner.inputs(), read);
      add_inner_reads(inner, reader);
    }
    for (const proto::Declaration& output : attribute.graph().outputs()) read(output.name());
  }
}

void Wiring::sort() {
  std::vector<int> awaited(graph_.nodes_size());
  for (const auto& [name, wire] : wires_) {
    for (const int reader : wire.readers) awaited[reader] += wire.maker >= 0 ? 1 : 0;
  }
  std::priority_queue<int, std::vector<int>, std::greater<>> ready;
  for (int i = 0; i < graph_.nodes_size(); ++i) {
    if (awaited[i] == 0) ready.push(i);
  }
  while (!ready.empty()) {
    sorted_.push_back(&graph_.nodes(ready.top()));
    ready.pop();
    for (const std::string& name : sorted_.back()->outputs()) {
      if (name.empty()) continue;
      for (const int reader : wires_.at(name).readers) {
        if (--awaited[reader] == 0) ready.push(reader);
      }
    }
  }
  const auto stuck = std::ranges::find_if(awaited, [](int count) { return count > 0; });
  if (stuck != awaited.end()) fail("'{}' depends on a cycle", name_of(graph_.nodes(stuck - awaited.begin())));
}

}  // namespace npu::onnx
