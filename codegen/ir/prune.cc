#include "codegen/ir/prune.h"

#include <algorithm>
#include <utility>

namespace npu::ir {
namespace {

class Pruner {
 public:
  explicit Pruner(Operator& op)
      : op_(op),
        expression_(std::exchange(op.expression, {})),
        sides_(std::exchange(op.sides, {})),
        new_ids_(expression_.nodes.size(), kNotKept) {}

  void keep(NodeId id) {
    if (new_ids_[id] != kNotKept) return;
    for (int i = 0; i < arity(expression_[id].opcode); ++i) keep(expression_[id].arguments[i]);
    Node node = expression_[id].renumbered(new_ids_);
    if (node.reads_side()) {
      const View& side = sides_[node.value];
      node.value = std::ranges::find(op_.sides, side) - op_.sides.begin();
      if (node.value == std::ssize(op_.sides)) op_.sides.push_back(side);
    }
    new_ids_[id] = op_.expression.add(node);
  }

 private:
  static constexpr NodeId kNotKept = -1;

  Operator& op_;
  Expression expression_;
  std::vector<View> sides_;
  std::vector<NodeId> new_ids_;
};

}  // namespace

void keep_only_what_leads_to(NodeId result, Operator& op) {
  Pruner(op).keep(result);
  if (std::ranges::count(op.expression.nodes, Opcode::Core, &Node::opcode) == 0) op.core = Map{};
}

}  // namespace npu::ir
