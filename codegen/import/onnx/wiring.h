// Which node makes each tensor of a model, and how many read it.
#pragma once

#include <string>
#include <unordered_map>
#include <vector>

namespace npu::onnx {

namespace proto {
class Graph;
class Node;
}  // namespace proto

// The node's own name, or else its first output's.
const std::string& name_of(const proto::Node& node);

class Wiring {
 public:
  // A name with two makers or none is an error, and so is a cycle.
  explicit Wiring(const proto::Graph& graph);

  // Each after those that it reads, and otherwise in the file's order.
  const std::vector<const proto::Node*>& nodes() const { return sorted_; }

  bool has(const std::string& name) const { return wires_.contains(name); }

  // The maker of a tensor that has one reader, and is not an output. Otherwise null.
  const proto::Node* private_maker(const std::string& name) const;

 private:
  struct Wire {
    int maker = -1;
    bool is_output = false;
    std::vector<int> readers;
  };

  void define(const std::string& name, int maker);
  void add_inner_reads(const proto::Node& node, int reader);  // Those of the graphs that it holds.
  void sort();

  const proto::Graph& graph_;
  std::unordered_map<std::string, Wire> wires_;
  std::vector<const proto::Node*> sorted_;
};

}  // namespace npu::onnx
