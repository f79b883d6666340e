// Keeps a tensor out of memory by computing it inside the one operator that reads it.
//
//   sums = contraction(x)
//   y    = map(rescale(sums))      becomes      z = contraction(x), add(saturate(rescale(core)), w)
//   z    = map(add(y, w))
//
// The joined operator takes the reader's place in the order, where all its inputs are ready. It has the shape of the
// one with a core, so the other's side inputs must still broadcast under that shape.
#include <algorithm>

#include "codegen/passes/fusion.h"
#include "codegen/passes/optimize.h"
#include "codegen/passes/rewriter.h"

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

// Appends the nodes of `part`. Where it reads `between`, it gets the node `produced` instead.
bool append_expression(ir::Operator& fused, const ir::Operator& part, ir::TensorId between, ir::NodeId produced) {
  ir::Expression& expression = fused.expression;
  std::vector<ir::NodeId> new_ids;
  for (ir::Node node : part.expression.nodes) {
    if (node.reads_side()) {
      const ir::View& side = part.sides[node.value];
      if (side.tensor == between) {
        // A node of its own, since it may be the last.
        new_ids.push_back(expression.add(ir::Node(expression[produced])));
        continue;
      }
      const auto shape =
          node.opcode == ir::Opcode::Table ? side.shape : rebroadcast(side.shape, part.shape, fused.shape);
      if (!shape) return false;
      const ir::View view = {side.tensor, *shape};
      node.value = std::ranges::find(fused.sides, view) - fused.sides.begin();
      if (node.value == std::ssize(fused.sides)) fused.sides.push_back(view);
    }
    new_ids.push_back(expression.add(node.renumbered(new_ids)));
  }
  return true;
}

// With the core and the shape of `base`, which is one of the two.
std::optional<ir::Operator> join(const ir::Operator& base, const ir::Operator& producer, const ir::Operator& reader,
                                 ElementType between) {
  ir::Operator fused = {.core = base.core, .shape = base.shape};
  ir::Expression& expression = fused.expression;
  if (!append_expression(fused, producer, producer.output, 0)) return std::nullopt;
  const ir::NodeId produced =
      byte_size(between) < 4 ? expression.clamp(expression.result(), value_range(between)) : expression.result();
  if (!append_expression(fused, reader, producer.output, produced)) return std::nullopt;
  return fused;
}

bool has_core(const ir::Operator& op) { return !std::holds_alternative<ir::Map>(op.core); }

std::optional<std::string_view> find_obstacle(const ir::Graph& graph, const ir::Operator& producer,
                                              const ir::Operator& reader) {
  const auto is_it = [&](const ir::View& view) { return view.tensor == producer.output; };
  const auto repeats_it = [&](const ir::View& side) { return is_it(side) && side.shape != reader.shape; };
  if (reader.only_copies()) return "moves it, and a move computes nothing";
  if (std::ranges::count(reader.reads(), producer.output, &ir::View::tensor) >
      std::ranges::count_if(reader.sides, is_it)) {
    return "needs many of its elements for each result";
  }
  if (producer.only_copies()) return "cannot join a move, which computes nothing";
  if (has_core(producer) && has_core(reader)) return "has a core of its own";
  if (std::ranges::any_of(reader.sides, repeats_it)) return "broadcasts it, and would compute each element many times";
  if (graph[producer.output].type.element == ElementType::BF16)
    return "needs it rounded to bf16, which only storing does";
  return std::nullopt;
}

// A core may have several of the reader's axes as its last: a transposed convolution has all its phases there. A
// constant that repeats along only some of them is written out along all.
ir::Operator spread_constants(Rewriter& rewriter, ir::Operator reader, const Shape& shape) {
  size_t first = reader.shape.size();
  for (int64_t count = 1; count < shape.back() && first > 0;) count *= reader.shape[--first];
  for (ir::Node& node : reader.expression.nodes) {
    if (node.opcode != ir::Opcode::Side) continue;
    const ir::View side = reader.sides[node.value];
    if (!rewriter.graph()[side.tensor].constant || rebroadcast(side.shape, reader.shape, shape)) continue;
    Shape spread = reader.shape;
    std::fill_n(spread.begin(), first, 1);
    if (element_count(spread) != shape.back() ||
        !std::equal(spread.begin(), spread.begin() + first, side.shape.begin()))
      continue;
    const ElementType type = rewriter.type(side.tensor);
    node.value = std::ssize(reader.sides);
    reader.sides.push_back(
        rewriter.add(make_move({}, {spread, {ir::repeat_to(side, spread)}}, type), type, side.tensor, "spread"));
  }
  return reader;
}

// The latest comes first: moving it down to its reader keeps its inputs alive for the shortest time.
bool absorb_a_producer(Rewriter& rewriter, ir::Operator& op) {
  std::vector<ir::TensorId> candidates;
  for (const ir::View& side : op.sides) {
    if (rewriter.maker(side.tensor) != nullptr && rewriter.is_private(side.tensor, op))
      candidates.push_back(side.tensor);
  }
  std::ranges::sort(candidates, [&](ir::TensorId a, ir::TensorId b) { return rewriter.is_made_before(b, a); });
  for (const ir::TensorId id : candidates) {
    const ir::Operator& producer = *rewriter.maker(id);
    if (find_obstacle(rewriter.graph(), producer, op) && !copied_tensor(rewriter.graph(), op)) continue;
    auto outcome =
        fuse(rewriter.graph(), producer, has_core(producer) ? spread_constants(rewriter, op, producer.shape) : op);
    if (auto* fused = std::get_if<ir::Operator>(&outcome)) {
      rewriter.replace(op, std::move(*fused));
      return true;
    }
  }
  return false;
}

}  // namespace

std::variant<ir::Operator, std::string_view> fuse(const ir::Graph& graph, const ir::Operator& producer,
                                                  const ir::Operator& reader) {
  std::optional<ir::Operator> fused;
  if (copied_tensor(graph, reader) == producer.output) {
    fused = producer;
  } else {
    if (const auto obstacle = find_obstacle(graph, producer, reader)) return *obstacle;
    const ElementType between = graph[producer.output].type.element;
    if (!has_core(reader)) fused = join(producer, producer, reader, between);
    if (!has_core(producer) && !fused) fused = join(reader, producer, reader, between);
    if (!fused) return "has a side input that does not broadcast under the same shape";
    if (fused->expression.nodes.size() > kMaxNodes || fused->sides.size() > kMaxSides) {
      return "would then hold more values than a target keeps on chip";
    }
  }
  fused->sources = join_sources(producer.sources, reader.sources);
  fused->output = reader.output;
  return std::move(*fused);
}

void fuse_maps(ir::Graph& graph) {
  Rewriter::apply(graph, [](Rewriter& rewriter, ir::Operator& op) {
    while (absorb_a_producer(rewriter, op)) continue;
  });
}

}  // namespace npu::passes
