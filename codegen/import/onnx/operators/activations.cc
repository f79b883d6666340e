#include "codegen/import/onnx/operators/activations.h"

#include <algorithm>

#include <llvm/ADT/StringRef.h>

#include "codegen/import/onnx/operators.h"
#include "codegen/lower/real.h"

namespace npu::onnx {
namespace {

constexpr float kInfinity = std::numeric_limits<float>::infinity();

Term softplus(Term x) { return maximum(x, 0) + log_of_one_plus(exp(-abs(x))); }

constexpr auto kActivations = std::to_array<Activation>({
    {"Affine", [](Term x, float alpha, float beta) { return x * alpha + beta; }, 1, 0},
    {"Elu", [](Term x, float alpha, float) { return elu(x, alpha); }, 1},
    {"Erf", [](Term x, float, float) { return erf(x); }},
    {"Exp", [](Term x, float, float) { return exp(x); }},
    {"HardSigmoid", [](Term x, float alpha, float beta) { return clamp(x * alpha + beta, 0, 1); }, 0.2, 0.5},
    {"HardSwish", [](Term x, float, float) { return hard_swish(x); }},
    {"LeakyRelu", [](Term x, float alpha, float) { return leaky_relu(x, alpha); }, 0.01},
    {"Log", [](Term x, float, float) { return log(x); }},
    {"Mish", [](Term x, float, float) { return tanh(softplus(x)) * x; }},
    {"Reciprocal", [](Term x, float, float) { return 1 / x; }},
    {"Relu", [](Term x, float, float) { return maximum(x, 0); }},
    {"ScaledTanh", [](Term x, float alpha, float beta) { return tanh(x * beta) * alpha; }, 1, 1},
    {"Selu", [](Term x, float alpha, float gamma) { return elu(x, alpha) * gamma; }, 1.67326319, 1.05070102},
    {"Sigmoid", [](Term x, float, float) { return logistic(x); }},
    {"Softplus", [](Term x, float, float) { return softplus(x); }},
    {"Softsign", [](Term x, float, float) { return x / (abs(x) + 1); }},
    {"Sqrt", [](Term x, float, float) { return sqrt(x); }},
    {"Swish", [](Term x, float alpha, float) { return logistic(x * alpha) * x; }, 1},
    {"Tanh", [](Term x, float, float) { return tanh(x); }},
    {"ThresholdedRelu", [](Term x, float alpha, float) { return select(less(alpha, x), x, 0); }, 1},
});

Value activate(Node& node) {
  const Activation& activation = find_activation(node.kind);
  const float alpha = node.real("alpha", activation.alpha.value_or(0));
  const float beta = node.real(node.kind == "Selu" ? "gamma" : "beta", activation.beta.value_or(0));
  return map(node.builder, ElementType::F32, node.operands(1),
             [&](Terms x) { return activation.apply(x[0], alpha, beta); });
}

Value gelu(Node& node) {
  const auto function = node.choice("approximate", {"none", "tanh"}) == "tanh" ? lower::gelu_by_tanh : lower::gelu;
  return map(node.builder, ElementType::F32, node.operands(1), [&](Terms x) { return function(x[0]); });
}

Value relu(Node& node) {
  if (is_float(node.input_type(0))) return clip(node.builder, node.input(0), 0, kInfinity);
  return map(node.builder, node.input_type(0), node.operands(1), [](Terms x) { return maximum(x[0], 0); });
}

Value parametric_relu(Node& node) {
  return map(node.builder, ElementType::F32, node.operands(2), [](Terms x) { return leaky_relu(x[0], x[1]); });
}

// The bounds are attributes before opset 11, and inputs since.
Value clip_between(Node& node) {
  const ElementType type = node.input_type(0);
  const auto is_known = [&](size_t index) {
    if (!node.has_input(index)) return true;
    if (node.input_type(index) != type || element_count(node.input(index).shape) != 1) {
      fail("its input {} is not one {}", index, name(type));
    }
    return node.builder.is_constant(node.input(index));
  };
  if (const bool low = is_known(1), high = is_known(2); low && high && is_float(type)) {
    return clip(node.builder, node.input(0),
                node.has_input(1) ? node.known_floats(1, "a bound")[0] : node.real("min", -kInfinity),
                node.has_input(2) ? node.known_floats(2, "a bound")[0] : node.real("max", kInfinity));
  }
  Value result = node.input(0);
  for (const auto& [index, opcode] : {std::pair(1, ir::Opcode::Maximum), std::pair(2, ir::Opcode::Minimum)}) {
    if (!node.has_input(index)) continue;
    result = map(node.builder, type, {result, reshaped(node.builder, node.input(index), {})},
                 [&](Terms x) { return lower::apply(opcode, x[0], x[1]); });
  }
  return result;
}

constexpr auto kOperators = std::to_array<Operator>({
    {"Clip", Types::Any, clip_between, "min max"},
    {"Elu", Types::Floats, activate, "alpha"},
    {"Erf", Types::Floats, activate},
    {"Exp", Types::Floats, activate},
    {"Gelu", Types::Floats, gelu, "approximate"},
    {"HardSigmoid", Types::Floats, activate, "alpha beta"},
    {"HardSwish", Types::Floats, activate},
    {"LeakyRelu", Types::Floats, activate, "alpha"},
    {"Log", Types::Floats, activate},
    {"Mish", Types::Floats, activate},
    {"PRelu", Types::Floats, parametric_relu},
    {"Reciprocal", Types::Floats, activate},
    {"Relu", Types::Any, relu},
    {"Selu", Types::Floats, activate, "alpha gamma"},
    {"Sigmoid", Types::Floats, activate},
    {"Softplus", Types::Floats, activate},
    {"Softsign", Types::Floats, activate},
    {"Sqrt", Types::Floats, activate},
    {"Swish", Types::Floats, activate, "alpha"},
    {"Tanh", Types::Floats, activate},
    {"ThresholdedRelu", Types::Floats, activate, "alpha"},
    {"com.microsoft.Gelu", Types::Floats, gelu},
});

}  // namespace

std::span<const Operator> activation_operators() { return kOperators; }

const Activation& find_activation(std::string_view kind) {
  const auto* found = std::ranges::find_if(kActivations, [&](const Activation& activation) {
    return llvm::StringRef(activation.kind).equals_insensitive(kind);
  });
  if (found == kActivations.end()) throw Unsupported(format("with the activation '{}'", kind));
  return *found;
}

}  // namespace npu::onnx
