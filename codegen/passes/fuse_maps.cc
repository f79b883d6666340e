// Keeps a tensor out of memory by computing it inside the one map that reads it.
//
//   sums = contraction(x)
//   y    = map(rescale(sums))      becomes      z = contraction(x), add(saturate(rescale(core)), w)
//   z    = map(add(y, w))
//
// The joined operator takes the map's place in the order, where all its inputs are ready. It has the producer's shape,
// so the map's other side inputs must still broadcast under that shape.
#include <algorithm>

#include "codegen/passes/optimize.h"

namespace npu::passes {
namespace {

// Back ends hold an expression's values and side inputs on chip, so a long chain of maps is cut into pieces.
constexpr size_t kMaxNodes = 96;
constexpr size_t kMaxSides = 8;

// The shape that reads the same elements of a side input when the results are taken as `to` instead of `from`.
std::optional<Shape> rebroadcast(const Shape& side, const Shape& from, const Shape& to) {
  struct Run {
    int64_t extent;
    bool repeats;
  };
  std::vector<Run> runs;  // Neighbouring dimensions that all repeat the side input, or all step through it.
  for (size_t axis = 0; axis < from.size(); ++axis) {
    if (from[axis] == 1) continue;
    const bool repeats = side[axis] == 1;
    if (runs.empty() || runs.back().repeats != repeats) runs.push_back({1, repeats});
    runs.back().extent *= from[axis];
  }

  Shape shape(to.size(), 1);
  auto run = runs.begin();
  for (size_t axis = 0; axis < to.size(); ++axis) {
    if (to[axis] == 1) continue;
    if (run->extent % to[axis] != 0) return std::nullopt;
    if (!run->repeats) shape[axis] = to[axis];
    run->extent /= to[axis];
    if (run->extent == 1) ++run;
  }
  return shape;
}

// `producer` with the expression of `map` after its own, or nothing if the two do not fit together.
std::optional<ir::Operator> fuse(const ir::Graph& graph, const ir::Operator& producer, const ir::Operator& map) {
  const ElementType between = graph[producer.output].type.element;
  if (producer.only_copies() || between == ElementType::BF16) return std::nullopt;  // No opcode rounds to bf16.
  if (element_count(producer.shape) != element_count(map.shape)) return std::nullopt;
  ir::Operator fused = producer;
  ir::Expression& expression = fused.expression;
  const ir::NodeId produced =
      byte_size(between) < 4 ? expression.clamp(expression.result(), value_range(between)) : expression.result();

  std::vector<ir::NodeId> new_ids;
  for (ir::Node node : map.expression.nodes) {
    if (node.reads_side()) {
      const ir::View& side = map.sides[node.value];
      if (side.tensor == producer.output) {
        // A node of its own, since it may be the last.
        new_ids.push_back(expression.add(ir::Node(expression[produced])));
        continue;
      }
      const auto shape =
          node.opcode == ir::Opcode::Table ? side.shape : rebroadcast(side.shape, map.shape, fused.shape);
      if (!shape) return std::nullopt;
      node.value = static_cast<int32_t>(fused.sides.size());
      fused.sides.push_back({side.tensor, *shape});
    }
    new_ids.push_back(expression.add(node.renumbered(new_ids)));
  }
  if (expression.nodes.size() > kMaxNodes || fused.sides.size() > kMaxSides) return std::nullopt;

  for (const std::string& source : map.sources) {
    if (std::ranges::find(fused.sources, source) == fused.sources.end()) fused.sources.push_back(source);
  }
  fused.output = map.output;
  return fused;
}

class Fuser {
 public:
  explicit Fuser(ir::Graph& graph) : graph_(graph), reads_(graph.count_reads()), makers_(graph.tensors.size()) {}

  void run() {
    for (ir::Operator& op : graph_.operators) {
      while (std::holds_alternative<ir::Map>(op.core) && absorb_a_producer(op)) {
      }
      makers_[op.output] = &op;
    }
    std::erase_if(graph_.operators, [&](const ir::Operator& op) { return makers_[op.output] == nullptr; });
  }

 private:
  // The latest comes first: moving it down to the map keeps its inputs alive for the shortest time.
  std::vector<const ir::Operator*> private_producers(const ir::Operator& map) const {
    std::vector<const ir::Operator*> producers;
    for (const ir::View& side : map.sides) {
      const bool is_private = std::ranges::count(map.sides, side.tensor, &ir::View::tensor) == reads_[side.tensor];
      if (is_private && makers_[side.tensor] != nullptr) producers.push_back(makers_[side.tensor]);
    }
    std::ranges::sort(producers, std::greater());
    return producers;
  }

  bool absorb_a_producer(ir::Operator& map) {
    for (const ir::Operator* producer : private_producers(map)) {
      std::optional<ir::Operator> fused = fuse(graph_, *producer, map);
      if (!fused) continue;
      count_reads(*producer, -1);
      count_reads(map, -1);
      map = std::move(*fused);
      count_reads(map, 1);
      makers_[producer->output] = nullptr;
      return true;
    }
    return false;
  }

  void count_reads(const ir::Operator& op, int change) {
    for (const ir::View* view : op.reads()) reads_[view->tensor] += change;
  }

  ir::Graph& graph_;
  std::vector<int> reads_;
  std::vector<const ir::Operator*> makers_;  // For each tensor; null once it has been fused away.
};

}  // namespace

void fuse_maps(ir::Graph& graph) { Fuser(graph).run(); }

}  // namespace npu::passes
