// Element-wise arithmetic on floats and integers. Integers wrap around, as they do in ONNX Runtime.
#include <cmath>

#include "codegen/import/onnx/operators.h"
#include "codegen/import/onnx/tensors.h"
#include "codegen/lower/real.h"

namespace npu::onnx {
namespace {

Value cast_to(Builder& builder, const Value& value, ElementType type) {
  if (builder.type(value) == type) return value;
  if (value.is_empty()) return empty(builder, type, value.shape);
  return {value.shape, lower::cast(builder, decoded(builder, value).view, type), value.order};
}

Value compute(Builder& builder, const std::vector<Value>& inputs, const Formula& formula) {
  const ElementType type = builder.type(inputs[0]);
  return cast_to(builder, map(builder, ir::element_type(ir::lane_of(type)), inputs, formula), type);
}

template <Term (*Function)(Term)>
Value unary(Node& node) {
  return compute(node.builder, node.operands(1), [](Terms x) { return Function(x[0]); });
}

template <ir::Opcode Code>
Value combine(Builder& builder, const Value& a, const Value& b) {
  if (Code == ir::Opcode::Add && is_float(builder.type(a))) return add(builder, a, b);
  if (Code == ir::Opcode::Multiply && is_float(builder.type(a))) return multiply(builder, a, b);
  return compute(builder, {a, b}, [](Terms x) { return lower::apply(Code, x[0], x[1]); });
}

template <ir::Opcode Code>
Value binary(Node& node) {
  const std::vector<Value> inputs = node.operands(2);
  return combine<Code>(node.builder, inputs[0], inputs[1]);
}

template <ir::Opcode Code>
Value variadic(Node& node) {
  const std::vector<Value> inputs = node.inputs_of_one_type();
  Value result = inputs[0];
  for (const Value& input : std::span(inputs).subspan(1)) result = combine<Code>(node.builder, result, input);
  return result;
}

Value mean(Node& node) {
  return compute(node.builder, {variadic<ir::Opcode::Add>(node)}, [&](Terms x) { return x[0] / node.inputs.size(); });
}

Value modulo(Node& node) {
  const bool truncates = node.flag("fmod");
  return compute(node.builder, node.operands(2),
                 [&](Terms x) { return x[0] - (truncates ? x[0] / x[1] : floor_divide(x[0], x[1])) * x[1]; });
}

Term negate(Term x) { return -x; }

Value power(Node& node) {
  Builder& builder = node.builder;
  const ElementType type = node.input_type(0);
  const Value exponents = cast_to(builder, node.input(1), ElementType::F32);
  if (builder.is_constant(exponents) && element_count(exponents.shape) == 1) {
    const float exponent = builder.floats(elements(builder, exponents))[0];
    if (lower::is_simple_exponent(exponent) && (is_float(type) || exponent == std::floor(exponent))) {
      return compute(builder, {node.input(0), exponents}, [&](Terms x) { return simple_power(x[0], exponent); });
    }
  }
  if (!is_float(type)) throw Unsupported("of integers, unless by one small whole constant");
  return compute(builder, {node.input(0), exponents}, [](Terms x) { return lower::power(x[0], x[1]); });
}

Value cast(Node& node) {
  const int64_t to = node.integer("to");
  if (to != kBoolType) return cast_to(node.builder, node.input(0), supported_type(to));
  return map(node.builder, ElementType::U8, node.operands(1),
             [](Terms x) { return convert(unequal(x[0], 0), ir::Lane::I32); });
}

Value cast_like(Node& node) {
  if (node.input_type(1) == ElementType::U8) throw Unsupported("to UINT8 or BOOL");  // We do not tell them apart.
  return cast_to(node.builder, node.input(0), node.input_type(1));
}

constexpr auto kOperators = std::to_array<Operator>({
    {"Abs", Types::Any, unary<lower::abs>},
    {"Add", Types::Any, binary<ir::Opcode::Add>},
    {"Cast", Types::Any, cast, "to saturate round_mode"},
    {"CastLike", Types::Any, cast_like, "saturate round_mode", "Not to uint8 or bool"},
    {"Ceil", Types::Floats, unary<lower::ceil>},
    {"Cos", Types::Floats, unary<lower::cos>, "", "Of angles up to 10^12"},
    {"Div", Types::Any, binary<ir::Opcode::Divide>},
    {"Floor", Types::Floats, unary<lower::floor>},
    {"Max", Types::Any, variadic<ir::Opcode::Maximum>},
    {"Mean", Types::Floats, mean},
    {"Min", Types::Any, variadic<ir::Opcode::Minimum>},
    {"Mod", Types::Integers, modulo, "fmod"},
    {"Mul", Types::Any, binary<ir::Opcode::Multiply>},
    {"Neg", Types::Any, unary<negate>},
    {"Pow", Types::Any, power, "", "Integers only by one whole constant"},
    {"Round", Types::Floats, unary<lower::round_to_even>},
    {"Sign", Types::Any, unary<lower::sign>},
    {"Sin", Types::Floats, unary<lower::sin>, "", "Of angles up to 10^12"},
    {"Sub", Types::Any, binary<ir::Opcode::Subtract>},
    {"Sum", Types::Floats, variadic<ir::Opcode::Add>},
});

}  // namespace

std::span<const Operator> arithmetic_operators() { return kOperators; }

}  // namespace npu::onnx
