// The TFLite operators that we know. Each family has a file, with a function for each operator, which reads its
// operands and options and calls a lowering, and a table of them at the end. The manual's table is made from those.
#pragma once

#include <variant>

#include "codegen/import/tflite/call.h"

namespace npu::tflite {

using Code = schema::BuiltinOperator;

// A set of element types.
using Types = unsigned;

constexpr Types only(ElementType type) { return 1U << static_cast<int>(type); }

constexpr Types kFloat = only(ElementType::F32);
constexpr Types kSigned = only(ElementType::I8) | only(ElementType::I16);
constexpr Types kBool = only(ElementType::U8);
constexpr Types kInt32 = only(ElementType::I32);
constexpr Types kIndices = kInt32 | only(ElementType::I64);
constexpr Types kReal = kSigned | only(ElementType::U8) | kFloat;
constexpr Types kAny = kReal | kIndices;

struct Entry {
  Code code;
  std::variant<View (*)(const Call&), std::vector<View> (*)(const Call&)> import;  // Gives each result.
  Types types = kAny;
  std::string_view notes;
  std::optional<int> main_operand = 0;  // The one that must have one of `types`.
};

std::span<const Entry> layer_operators();
std::span<const Entry> reduction_operators();
std::span<const Entry> binary_operators();
std::span<const Entry> logic_operators();
std::span<const Entry> unary_operators();
std::span<const Entry> shape_operators();
std::span<const Entry> slice_operators();
std::span<const Entry> image_operators();
std::span<const Entry> state_operators();

}  // namespace npu::tflite
