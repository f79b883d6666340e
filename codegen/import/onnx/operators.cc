#include "codegen/import/onnx/operators.h"

#include <algorithm>
#include <map>

#include <llvm/ADT/StringExtras.h>

#include "codegen/import/onnx/importer.h"
#include "codegen/import/onnx/schema.pb.h"

namespace npu::onnx {
namespace {

const std::map<std::string_view, const Operator*>& all_operators() {
  static const auto table = [] {
    std::map<std::string_view, const Operator*> operators;
    for (const auto part : {activation_operators, arithmetic_operators, logic_operators, movement_operators,
                            normalization_operators, pooling_operators, product_operators, quantized_operators,
                            recurrent_operators, reduction_operators, resize_operators, shape_operators}) {
      for (const Operator& op : part()) ensure(operators.emplace(op.kind, &op).second);
    }
    return operators;
  }();
  return table;
}

bool allows(Types types, ElementType type) {
  switch (types) {
    case Types::Any:
      return true;
    case Types::Floats:
      return is_float(type);
    case Types::Integers:
      return !is_float(type);
    case Types::Quantized:
      return byte_size(type) == 1;
    case Types::Bools:
      return type == ElementType::U8;
  }
  unreachable();
}

std::string spell(Types types) {
  constexpr std::array kSpellings = {"any", "float", "integers", "int8, uint8", "bool"};
  return kSpellings.at(static_cast<size_t>(types));
}

}  // namespace

const Operator& find_operator(std::string_view kind) {
  const auto found = all_operators().find(kind);
  if (found == all_operators().end()) throw Unsupported("");
  return *found->second;
}

const Operator& find_operator(const proto::Node& node) {
  const Operator& op = find_operator(kind_of(node));
  for (const proto::Attribute& attribute : node.attributes()) {
    if (!llvm::is_contained(llvm::split(op.attributes, ' '), attribute.name())) {
      throw Unsupported(format("with the attribute '{}'", attribute.name()));
    }
  }
  return op;
}

std::vector<Value> lower_as(const Operator& op, Node& node) {
  if (op.types != Types::Any && !allows(op.types, node.input_type(0))) {
    throw Unsupported(format("of {}", name(node.input_type(0))));
  }
  std::vector<Value> results = {op.lower(node)};
  llvm::append_range(results, node.later_outputs);
  return results;
}

std::vector<SupportedOperator> supported_operators() {
  std::vector<SupportedOperator> rows;
  for (const auto& [kind, op] : all_operators())
    rows.push_back({std::string(kind), spell(op->types), std::string(op->notes)});
  return rows;
}

}  // namespace npu::onnx
