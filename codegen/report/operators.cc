#include "codegen/report/operators.h"

#include "codegen/import/onnx/importer.h"
#include "codegen/import/tflite/importer.h"
#include "support/base/format.h"

namespace npu::report {
namespace {

std::string section(std::string_view title, std::string_view page, const std::vector<SupportedOperator>& operators) {
  std::string text = format("\n## {0}\n\nThere are {1}. [{0} models]({2}) has the rules that they share.\n\n", title,
                            operators.size(), page);
  text += "| Operator | Types of the first input | Notes |\n| --- | --- | --- |\n";
  for (const SupportedOperator& op : operators) append(text, "| `{}` | {} | {} |\n", op.name, op.types, op.notes);
  return text;
}

}  // namespace

std::string list_operators() {
  return "# Operators\n\nEach of these runs wholly on every target. `npu-cc --list-operators` prints this page.\n" +
         section("TFLite", "tflite.md", tflite::supported_operators()) +
         section("ONNX", "onnx.md", onnx::supported_operators());
}

}  // namespace npu::report
