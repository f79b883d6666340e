// What the importer makes of the fixtures, beyond their answers.
#include "codegen/import/import.h"

#include <algorithm>
#include <cstdlib>

#include "codegen/import/onnx/importer.h"
#include "codegen/passes/optimize.h"
#include "support/base/file.h"
#include "support/base/text.h"
#include "tests/harness/testing.h"

namespace npu {
namespace {

std::string source_path(std::string_view path) { return format("{}/{}", std::getenv("NPU_SOURCE_DIR"), path); }
std::string fixture(std::string_view name) { return source_path(format("tests/onnx/fixtures/{}/model.onnx", name)); }

// Each operator's core, and the type that it stores.
std::string outline(const ir::Graph& graph) {
  constexpr std::array kCores = {"map", "contraction", "product", "pooling", "reduction", "move", "gather"};
  return join(graph.operators, ", ", [&](const ir::Operator& op) {
    return format("{} {}", kCores.at(op.core.index()), name(graph[op.output].type.element));
  });
}

int64_t count(const ir::Operator& op, ir::Opcode opcode) {
  return std::ranges::count(op.expression.nodes, opcode, &ir::Node::opcode);
}

TEST_CASE("a channels-first network is transposed once, and its batch norm is in the weights") {
  const ir::Graph graph = optimize(import_model(fixture("float_network")));
  CHECK(outline(graph) ==
        "move f32, contraction f32, reduction f32, contraction f32, map f32, pooling f32, contraction f32");
  CHECK(count(graph.operators[1], ir::Opcode::Multiply) == 0);
}

TEST_CASE("a QDQ network stays in bytes") {
  const ir::Graph graph = optimize(import_model(fixture("qdq_network")));
  REQUIRE(outline(graph) == "map i8, move i8, contraction i8, pooling i8, contraction i8");
  for (const int layer : {2, 4}) {
    CHECK(graph[graph.operators[layer].reads()[1]->tensor].type.element == ElementType::I8);
    CHECK(count(graph.operators[layer], ir::Opcode::Multiply) == 1);
    CHECK(count(graph.operators[layer], ir::Opcode::Divide) == 0);
  }
  CHECK(count(graph.operators[3], ir::Opcode::Table) == 1);
  CHECK(count(graph.operators[3], ir::Opcode::Convert) == 0);
  CHECK(graph[graph.outputs[0]].quantization == Quantization{0.21F, 2});
}

TEST_CASE("the fixtures hold every operator") {
  std::string all;
  for (const char* family : {"elementwise", "movement", "sums", "quantized", "opset9"}) {
    all += read_file(fixture(family)).text();
  }
  for (const SupportedOperator& op : onnx::supported_operators()) {
    const std::string kind = op.name.substr(op.name.rfind('.') + 1);
    const std::string as_field = format("\x22{}{}", static_cast<char>(kind.size()), kind);
    CHECK_MESSAGE(all.find(as_field) != std::string::npos, op.name);
  }
}

TEST_CASE("a model is known without its name, and a FlatBuffer is not taken for one") {
  CHECK(onnx::is_model(read_file(fixture("opset9")).bytes(), "-"));
  CHECK(!onnx::is_model(Bytes{8, 0, 0, 0, 'T', 'F', 'L', '3'}, "-"));
}

TEST_CASE("a file that is cut short is refused") {
  const FileContents file = read_file(fixture("opset9"));
  const size_t graph_end = file.text().rfind("com.microsoft") - 10;
  for (size_t size = 0; size < graph_end; size += 7) {
    CHECK_CONTAINS(testing::error_of([&] { parse_model(file.bytes().first(size), "model.onnx"); }), "the ONNX file");
  }
}

}  // namespace
}  // namespace npu
