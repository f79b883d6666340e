// Each check breaks one rule of the IR in a graph that is otherwise right.
#include "codegen/ir/verify.h"

#include "tests/harness/testing.h"

namespace npu::testing {
namespace {

using ir::Opcode;

// y = clamp(convolution(x, w) + b)
struct Example {
  ir::Graph graph;
  ir::TensorId x = graph.add({"x", {ElementType::I8, {1, 4, 4, 2}}});
  ir::TensorId w = graph.add({"w", {ElementType::I8, {3, 1, 1, 2}}, std::nullopt, std::make_shared<Bytes>(6)});
  ir::TensorId b = graph.add({"b", {ElementType::I32, {3}}, std::nullopt, std::make_shared<Bytes>(12)});
  ir::TensorId y = graph.add({"y", {ElementType::I8, {48}}});
  ir::Operator& op = graph.operators.emplace_back(ir::Operator{
      {"layer"}, ir::Contraction{{x, {1, 4, 4, 2}}, {w, {3, 1, 1, 2}}}, {1, 4, 4, 3}, {{b, {1, 1, 1, 3}}}, {}, y});
  ir::Contraction& core = std::get<ir::Contraction>(op.core);
  ir::NodeId sum = op.expression.core();
  ir::NodeId bias = op.expression.side(0);

  Example() {
    op.expression.clamp(op.expression.apply(Opcode::Add, sum, bias), {0, 6});
    graph.inputs = {x};
    graph.outputs = {y};
  }
};

// `edit` is a statement about `e`, an Example.
#define CHECK_BREAKS(edit, message)                                  \
  do {                                                               \
    Example e;                                                       \
    edit;                                                            \
    CHECK_CONTAINS(error_of([&] { ir::verify(e.graph); }), message); \
  } while (false)

TEST_CASE("the example is right") { CHECK_NOTHROW(ir::verify(Example().graph)); }

TEST_CASE("rules for tensors") {
  CHECK_BREAKS(e.graph.tensors[e.y].type.element = ElementType::F32,
               "its result is i32, which cannot be stored as f32");
  CHECK_BREAKS(e.graph.tensors[e.y].type.shape = {0}, "has an empty or unknown dimension");
  CHECK_BREAKS(e.graph.tensors[e.b].type.shape = {4}, "it holds 12 bytes, but i32[4] needs 16");
  CHECK_BREAKS(e.graph.inputs.clear(), "operator 'layer': it reads 'x' before that is made");
  CHECK_BREAKS(e.graph.inputs.push_back(e.w), "'w' is given a value twice");
  CHECK_BREAKS(e.graph.inputs.push_back(e.y), "'y' is given a value twice");
  CHECK_BREAKS(e.graph.outputs.push_back(e.y), "the output 'y' is listed twice");
  CHECK_BREAKS(e.graph.outputs.push_back(e.x), "no operator makes the output 'x'");
  CHECK_BREAKS(e.op.output = 4, "there is no tensor 4");
  CHECK_BREAKS(e.op.shape[1] = 5, "'y' is i8[48], which cannot be taken as [1, 5, 4, 3]");
  CHECK_BREAKS(e.core.input.shape[1] = 5, "'x' is i8[1, 4, 4, 2], which cannot be taken as [1, 5, 4, 2]");
}

TEST_CASE("rules for cores") {
  CHECK_BREAKS(e.core.input.shape = {32}, "not one of 4 dimensions");
  CHECK_BREAKS(e.core.input_zero = 128, "the zero point of 'x' is 128, which is outside [-128, 127]");
  CHECK_BREAKS(e.graph.tensors[e.x].type.element = ElementType::I32, "it cannot multiply i32 by weights of i8");
  CHECK_BREAKS(e.core.weights = e.core.input, "its weights are not constant");
  CHECK_BREAKS(e.core.groups = 2, "2 channels and 3 filters do not split into 2 groups");
  CHECK_BREAKS(e.core.rows.taps = 2, "the shape of its weights is [3, 1, 1, 2], not [3, 2, 1, 2]");
  CHECK_BREAKS(e.core.columns.pad_before = -1, "its window's padding is -1");
  CHECK_BREAKS(e.core.rows.taps = e.core.columns.taps = 4096, "its window has 4096 x 4096 taps");
  CHECK_BREAKS(std::swap(e.op.shape[0], e.op.shape[1]), "the shape of its results is [4, 1, 4, 3], not [1, 1, 4, 3]");
  CHECK_BREAKS(e.op.core = ir::Pooling{e.core.input}, "the shape of its results is [1, 4, 4, 3], not [1, 4, 4, 2]");
  CHECK_BREAKS((e.op.core = ir::Reduction{{e.x, {4, 4, 2}}}), "not [4, 1, 2]");
  CHECK_BREAKS(e.op.core = ir::Map{}, "a map has no core to read");
}

TEST_CASE("rules for expressions") {
  CHECK_BREAKS(e.op.expression.nodes.clear(), "its expression is empty");
  CHECK_BREAKS(e.op.expression.apply(Opcode::Add, 0, 6), "node 6 reads a node that does not come before it");
  CHECK_BREAKS(e.op.expression.side(1), "it has no side input 1");
  CHECK_BREAKS(e.op.sides[0].shape = {3}, "side input 0 is [3], which does not broadcast to [1, 4, 4, 3]");
  CHECK_BREAKS((e.op.sides.push_back(e.core.input), e.op.expression.table(1, e.sum)), "its table is not constant");
  CHECK_BREAKS(e.op.expression.apply(Opcode::Clamp, e.sum, e.bias, e.bias), "the bounds of a clamp are not constants");
  CHECK_BREAKS(e.op.expression.apply(Opcode::Rescale, e.sum, e.bias, e.sum), "may lie outside [-31, 31]");
}

}  // namespace
}  // namespace npu::testing
