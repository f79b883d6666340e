// The operators that the importer knows. Each file of operators/ ends in its part of the table, from which both the
// dispatch and the manual's list come.
#pragma once

#include "codegen/import/onnx/node.h"

namespace npu::onnx {

// What an operator's first input may be.
enum class Types { Any, Floats, Integers, Quantized, Bools };

struct Operator {
  std::string_view kind;
  Types types;
  Value (*lower)(Node&);
  std::string_view attributes;  // All that it may have, between spaces. Another could change its meaning.
  std::string_view notes;
};

std::span<const Operator> activation_operators();
std::span<const Operator> arithmetic_operators();
std::span<const Operator> logic_operators();
std::span<const Operator> movement_operators();
std::span<const Operator> normalization_operators();
std::span<const Operator> pooling_operators();
std::span<const Operator> product_operators();
std::span<const Operator> quantized_operators();
std::span<const Operator> recurrent_operators();
std::span<const Operator> reduction_operators();
std::span<const Operator> resize_operators();
std::span<const Operator> shape_operators();

// Each throws `Unsupported` for what the table does not allow.
const Operator& find_operator(std::string_view kind);
const Operator& find_operator(const proto::Node& node);
std::vector<Value> lower_as(const Operator& op, Node& node);

}  // namespace npu::onnx
