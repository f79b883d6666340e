// The reducer's guesses. None need be valid: `reduce` verifies each.
#include <algorithm>
#include <set>

#include "codegen/lower/movement.h"
#include "codegen/passes/optimize.h"
#include "runtime/check/reduce.h"
#include "runtime/host/compare.h"

namespace npu::runtime::shrink {
namespace {

// Makes the arrays' types follow the graph's inputs.
void retype_inputs(Case& test) {
  test.inputs.has_sample_dimension = true;
  test.inputs.arrays.resize(test.graph.inputs.size());
  for (size_t port = 0; port < test.graph.inputs.size(); ++port) {
    TensorType& type = test.inputs.arrays[port].type = test.graph[test.graph.inputs[port]].type;
    type.shape.insert(type.shape.begin(), test.inputs.samples);
  }
}

void for_each_shape(ir::Graph& graph, const std::function<void(Shape&)>& visit) {
  for (ir::Tensor& tensor : graph.tensors) visit(tensor.type.shape);
  for (ir::Operator& op : graph.operators) {
    visit(op.shape);
    for (ir::View* view : op.reads()) visit(view->shape);
  }
}

Shape cut(Shape shape, const Extent& extent, int64_t size) {
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    const size_t axes_after = shape.size() - 1 - axis;
    if (shape[axis] == extent.size && extent.axes_after.value_or(axes_after) == axes_after) shape[axis] = size;
  }
  return shape;
}

// Of each tensor of type `from` that `bytes` holds, the corner that has the shape `to`.
Bytes take_corners(ByteSpan bytes, const TensorType& from, const Shape& to) {
  std::vector<lower::Range> ranges;
  for (const int64_t count : to) ranges.push_back({0, count});
  Bytes corners;
  for (; !bytes.empty(); bytes = bytes.subspan(from.bytes())) {
    ir::Graph scratch;
    lower::Builder builder(scratch, {});
    const ir::View whole = builder.constant({}, {from, Bytes(bytes.begin(), bytes.begin() + from.bytes())});
    const Bytes& corner = *builder[slice(builder, whole, ranges)].constant;
    corners.insert(corners.end(), corner.begin(), corner.end());
  }
  return corners;
}

// The distance in a tensor of shape `to` that takes the same steps along each axis.
int64_t carry_over(int64_t distance, const Shape& from, const Shape& to) {
  const Shape steps = position_of(std::abs(distance), from);
  int64_t result = 0;
  for (size_t axis = 0; axis < to.size(); ++axis) result = result * to[axis] + std::min(steps[axis], to[axis] - 1);
  return distance < 0 ? -result : result;
}

// The pieces that end where the move's results do go on ending there.
void crop_pieces(ir::Move& move, const Shape& results, const Extent& extent, int64_t size) {
  const Shape new_results = cut(results, extent, size);
  for (ir::Piece& piece : move.pieces) {
    const Shape input = cut(piece.input.shape, extent, size);
    piece.offset = carry_over(piece.offset, piece.input.shape, input);
    for (size_t axis = 0; axis < results.size(); ++axis) {
      piece.strides[axis] = carry_over(piece.strides[axis], piece.input.shape, input);
      piece.extents[axis] = std::min(piece.extents[axis], new_results[axis] - piece.origin[axis]);
    }
  }
  std::erase_if(move.pieces, [](const ir::Piece& piece) { return std::ranges::min(piece.extents) < 1; });
}

void follow_weights(ir::Contraction& core) {
  core.rows.taps = core.weights.shape[1];
  core.columns.taps = core.weights.shape[2];
  core.groups = core.input.shape[3] / core.weights.shape[3];
}

}  // namespace

std::vector<Bytes> record_values(const Case& test, const RunOptions& options) {
  std::vector<Bytes> values(test.graph.tensors.size());
  Batch outputs = make_outputs(test.graph.ports(test.graph.outputs), test.inputs);
  make_reference_runner(test.graph, options)->watch(test.inputs, outputs, [&](const Sighting& seen) {
    values[seen.tensor].insert(values[seen.tensor].end(), seen.bytes.begin(), seen.bytes.end());
  });
  return values;
}

Case keep_operators(const Case& test, std::span<const Bytes> values, std::span<const size_t> keep, bool keeps_states) {
  Case part = {test.name, {.tensors = test.graph.tensors}, {.samples = test.inputs.samples}};
  ir::Graph& graph = part.graph;
  std::set<ir::TensorId> made;
  for (const size_t index : keep) made.insert(graph.operators.emplace_back(test.graph.operators[index]).output);
  for (const ir::State& state : test.graph.states) {
    if (keeps_states && made.contains(state.after)) graph.states.push_back(state);
  }

  const std::vector<int> reads = graph.count_reads();
  for (ir::TensorId id = 0; id < std::ssize(reads); ++id) {
    const bool is_state = std::ranges::count(graph.states, id, &ir::State::before) > 0;
    if (made.contains(id)) {
      if (reads[id] == 0 || std::ranges::count(test.graph.outputs, id) > 0) graph.outputs.push_back(id);
    } else if (reads[id] > 0 && !graph[id].constant && !is_state) {
      graph.inputs.push_back(id);
      part.inputs.arrays.push_back({{}, values[id]});
    }
  }
  passes::remove_dead(graph);
  retype_inputs(part);
  return part;
}

Case align_shapes(Case test) {
  ir::Graph& graph = test.graph;
  for (const ir::Operator& op : graph.operators) {
    for (const ir::View* view : op.reads()) graph.tensors[view->tensor].type.shape = view->shape;
  }
  for (const ir::Operator& op : graph.operators) graph.tensors[op.output].type.shape = op.shape;
  retype_inputs(test);
  return test;
}

// The largest come first, and each size as a whole before its places one by one.
std::vector<Extent> list_extents(const ir::Graph& graph) {
  std::set<Extent> extents;
  ir::Graph copy = graph;
  for_each_shape(copy, [&](const Shape& shape) {
    for (size_t axis = 0; axis < shape.size(); ++axis) {
      if (shape[axis] > 1) extents.insert({{shape[axis]}, {shape[axis], shape.size() - 1 - axis}});
    }
  });
  std::vector<Extent> list(extents.begin(), extents.end());
  std::ranges::stable_sort(list, std::greater(), &Extent::size);
  return list;
}

Case crop(Case test, const Extent& extent, int64_t size) {
  ir::Graph& graph = test.graph;
  const auto corners = [&](ByteSpan bytes, const TensorType& type) {
    return take_corners(bytes, type, cut(type.shape, extent, size));
  };
  const auto crop_contents = [&](std::shared_ptr<const Bytes>& contents, const TensorType& type) {
    if (contents) contents = std::make_shared<const Bytes>(corners(*contents, type));
  };
  for (size_t port = 0; port < graph.inputs.size(); ++port) {
    Bytes& data = test.inputs.arrays[port].data;
    data = corners(data, graph[graph.inputs[port]].type);
  }
  for (ir::Tensor& tensor : graph.tensors) {
    crop_contents(tensor.constant, tensor.type);
    crop_contents(tensor.required, tensor.type);
  }
  for (ir::State& state : graph.states) crop_contents(state.initial, graph[state.before].type);
  for (ir::Operator& op : graph.operators) {
    if (auto* move = std::get_if<ir::Move>(&op.core)) crop_pieces(*move, op.shape, extent, size);
  }

  for_each_shape(graph, [&](Shape& shape) { shape = cut(shape, extent, size); });
  for (ir::Operator& op : graph.operators) {
    if (auto* contraction = std::get_if<ir::Contraction>(&op.core)) follow_weights(*contraction);
  }
  retype_inputs(test);
  return test;
}

Case end_at_node(Case test, ir::NodeId node) {
  ir::Operator& op = test.graph.operators.back();
  op.expression.nodes.resize(node + 1);
  ir::Tensor& output = test.graph.tensors[op.output];
  output.type.element = ir::element_type(op.expression[node].lane);
  output.quantization.reset();
  passes::simplify(test.graph);
  passes::remove_dead(test.graph);
  return test;
}

}  // namespace npu::runtime::shrink
