#include "runtime/fuzz/coverage.h"

#include <algorithm>

#include "codegen/ir/core_names.h"
#include "runtime/fuzz/random_expression.h"
#include "support/base/format.h"
#include "support/base/text.h"

namespace npu::fuzz {
namespace {

static_assert(std::size(ir::kCoreNames) == std::variant_size_v<ir::Core>);

constexpr size_t kNamedGaps = 8;
constexpr std::string_view kState = "state";
constexpr std::string_view kLarge = "tensors over the scratchpad";

bool takes(std::string_view core, ElementType type) {
  if (core == "contraction" || core == "product") return type != ElementType::I32 && type != ElementType::I64;
  return core != "pooling" || type != ElementType::I64;
}

}  // namespace

void Coverage::Table::allow(std::string_view row, std::string_view column) {
  if (std::ranges::count(rows, row) == 0) rows.emplace_back(row);
  if (std::ranges::count(columns, column) == 0) columns.emplace_back(column);
  counts[{std::string(row), std::string(column)}] = 0;
}

void Coverage::Table::count(std::string_view row, std::string_view column) {
  const auto cell = counts.find({std::string(row), std::string(column)});
  if (cell != counts.end()) ++cell->second;
}

Coverage::Coverage(std::vector<Configuration> configurations) : configurations_(std::move(configurations)) {
  for (int i = 0; i <= static_cast<int>(ElementType::BF16); ++i) {
    const auto type = static_cast<ElementType>(i);
    for (const std::string_view core : ir::kCoreNames) {
      if (takes(core, type)) cores_.allow(core, name(type));
    }
    cores_.allow(kState, name(type));
  }
  for (const ir::Lane lane : {ir::Lane::I32, ir::Lane::I64, ir::Lane::F32}) {
    for (const ir::Opcode opcode : operations_in(lane)) operations_.allow(name(opcode), name(lane));
  }
  for (const Configuration& configuration : configurations_) sizes_.allow(kLarge, configuration.name);
}

void Coverage::add(const ir::Graph& graph) {
  for (const ir::State& state : graph.states) cores_.count(kState, name(graph[state.before].type.element));
  for (const ir::Operator& op : graph.operators) {
    const ir::TensorId typical = op.reads().empty() ? op.output : op.reads().front()->tensor;
    cores_.count(ir::kCoreNames[op.core.index()], name(graph[typical].type.element));
    for (const ir::Node& node : op.expression.nodes) operations_.count(name(node.opcode), name(node.lane));
  }
  for (const ir::Tensor& tensor : graph.tensors) {
    for (const Configuration& configuration : configurations_) {
      if (tensor.type.bytes() > configuration.scratchpad_bytes) sizes_.count(kLarge, configuration.name);
    }
  }
}

std::string Coverage::report() const {
  std::string text;
  std::vector<std::string> gaps;
  for (const Table* table : {&cores_, &operations_, &sizes_}) {
    append(text, "{:<{}}", "", kLarge.size());
    for (const std::string& column : table->columns) append(text, " {:>9}", column);
    for (const std::string& row : table->rows) {
      append(text, "\n{:<{}}", row, kLarge.size());
      for (const std::string& column : table->columns) {
        const auto cell = table->counts.find({row, column});
        append(text, " {:>9}", cell == table->counts.end() ? "-" : std::to_string(cell->second));
        if (cell != table->counts.end() && cell->second == 0) gaps.push_back(format("{} ({})", row, column));
      }
    }
    text += "\n\n";
  }
  if (gaps.size() > kNamedGaps) return text + format("Not covered: the {} whose count is 0.\n", gaps.size());
  return text + (gaps.empty() ? "All of these were covered.\n" : format("Not covered: {}.\n", join(gaps, ", ")));
}

}  // namespace npu::fuzz
