#include <algorithm>
#include <set>

#include "codegen/import/import.h"
#include "codegen/passes/optimize.h"
#include "codegen/reference/interpreter.h"
#include "support/base/text.h"
#include "tests/codegen/cases.h"
#include "tests/harness/testing.h"

namespace npu::testing {
namespace {

using ir::Opcode;

// "clamp(add(side0, 3), 0, 6)".
std::string spell(const ir::Expression& expression, ir::NodeId id) {
  const ir::Node& node = expression[id];
  if (node.opcode == Opcode::Constant) return std::to_string(node.value);
  if (node.opcode == Opcode::Side) return format("side{}", node.value);
  if (node.opcode == Opcode::Core) return "core";
  const auto arguments = std::span(node.arguments).first(arity(node.opcode));
  return format("{}({})", name(node.opcode),
                join(arguments, ", ", [&](ir::NodeId each) { return spell(expression, each); }));
}

std::string spell(const ir::Operator& op) { return spell(op.expression, op.expression.result()); }

// A graph of maps, each of which reads the last one's result.
struct Chain {
  ir::Graph graph;
  ir::TensorId last = graph.inputs.emplace_back(graph.add({"x", {ElementType::I16, {2, 3}}}));

  // The expression starts with the map's input, as node 0.
  ir::Expression& map(ElementType type, const Shape& shape = {2, 3}) {
    ir::Operator op = {.sources = {std::to_string(graph.operators.size())}, .shape = shape, .sides = {{last, shape}}};
    op.output = last = graph.add({op.name(), {type, shape}});
    op.expression.side(0);
    return graph.operators.emplace_back(op).expression;
  }

  void add(int32_t addend, ElementType type) {
    ir::Expression& expression = map(type);
    expression.apply(Opcode::Add, 0, expression.constant(addend));
  }

  // One line for each operator that is left.
  std::string optimized() {
    graph.outputs.push_back(last);
    return join(optimize(graph).operators, "\n", [](const ir::Operator& op) { return spell(op); });
  }
};

TEST_CASE("bias, rescale, activation and residual add join their convolution, and reshapes vanish") {
  const ir::Graph graph = optimize(import_model(NPU_DIGITS_MODEL));
  CHECK(join(graph.operators, ", ", [](const ir::Operator& op) { return op.name(); }) ==
        "convolution, depthwise, pointwise + residual, pool, logits, "
        "probabilities, probabilities, probabilities, probabilities, probabilities");
  CHECK(spell(graph.operators[0]) == "add(rescale(add(core, side0), side1, side2), -128)");
  CHECK(spell(graph.operators[3]) == "divide_rounding(core, 4)");
  const std::vector<int> reads = graph.count_reads();
  CHECK(std::ranges::count(reads, 0) == 0);
}

TEST_CASE("a tensor that is fused away still saturates") {
  Chain chain;
  chain.add(3, ElementType::I8);
  chain.add(4, ElementType::I32);
  CHECK(chain.optimized() == "add(clamp(add(side0, 3), -128, 127), 4)");
}

TEST_CASE("an output is not fused away") {
  Chain chain;
  chain.add(3, ElementType::I32);
  chain.graph.outputs.push_back(chain.last);
  chain.add(4, ElementType::I32);
  CHECK(chain.optimized() == "add(side0, 3)\nadd(side0, 4)");
}

TEST_CASE("clamps merge, and what has no effect goes") {
  Chain chain;
  chain.add(0, ElementType::I32);
  chain.map(ElementType::I8).clamp(0, {-5, 1000});
  chain.add(0, ElementType::I8);
  SUBCASE("a clamp inside the type stays") { CHECK(chain.optimized() == "clamp(side0, -5, 127)"); }
  SUBCASE("one that the last saturation covers does not") {
    chain.graph.operators[1].expression.nodes[1].value = -128;
    CHECK(chain.optimized() == "side0");
  }
}

TEST_CASE("equal nodes are computed once, and constant ones never") {
  Chain chain;
  ir::Expression& expression = chain.map(ElementType::I32);
  const ir::NodeId five = expression.apply(Opcode::Add, expression.constant(2), expression.constant(3));
  const ir::NodeId left = expression.apply(Opcode::Subtract, 0, five);
  const ir::NodeId right = expression.apply(Opcode::Subtract, 0, expression.constant(5));
  expression.apply(Opcode::Multiply, left, right);
  CHECK(chain.optimized() == "multiply(subtract(side0, 5), subtract(side0, 5))");
  CHECK(optimize(chain.graph).operators[0].expression.nodes.size() == 4);
}

TEST_CASE("a very long chain of maps is cut into expressions of bounded size") {
  Chain chain;
  for (int i = 0; i < 2000; ++i) chain.add(1, ElementType::I8);
  chain.graph.outputs = {chain.last};
  const ir::Graph graph = optimize(chain.graph);
  CHECK(graph.operators.size() < 200);
  for (const ir::Operator& op : graph.operators) CHECK(op.expression.nodes.size() <= 96);
}

TEST_CASE("optimising changes no output") {
  for (const std::string& name : sweep_names()) {
    for (uint64_t seed = 1; seed <= (name == "networks" || name == "expressions" ? 20 : 1); ++seed) {
      INFO(name, ", seed ", seed);
      const Case all = merge(sweep(name, seed));
      CHECK(difference_from_reference(all, reference::interpret(optimize(all.graph), all.inputs)) == "");
    }
  }
}

TEST_CASE("most of the sweeps' outputs take many values") {
  for (const std::string& name : sweep_names()) {
    if (name == "extreme_scales") continue;
    const Case all = merge(sweep(name));
    const Batch outputs = reference::interpret(all.graph, all.inputs);
    const int64_t varied = std::ranges::count_if(
        outputs.arrays, [](const Array& array) { return std::set(array.data.begin(), array.data.end()).size() >= 4; });
    INFO(name);
    CHECK(2 * varied > std::ssize(outputs.arrays));
  }
}

}  // namespace
}  // namespace npu::testing
