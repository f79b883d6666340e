// Element-wise operators on two tensors, which broadcast against each other.
#include "codegen/import/tflite/operators.h"
#include "codegen/lower/quantized/operators.h"
#include "codegen/lower/real.h"

namespace npu::tflite {
namespace {

using lower::Term;
using Formula = Term (*)(Term, Term);
using Lowering = View (*)(lower::Builder&, const quantized::Input&, const quantized::Input&, const quantized::Result&);

Term add(Term a, Term b) { return a + b; }
Term subtract(Term a, Term b) { return a - b; }
Term multiply(Term a, Term b) { return a * b; }
Term divide(Term a, Term b) { return a / b; }
Term minimum(Term a, Term b) { return lower::minimum(a, b); }
Term maximum(Term a, Term b) { return lower::maximum(a, b); }

Term squared_difference(Term a, Term b) {
  const Term difference = a - b;
  return difference * difference;
}

Term floor_modulo(Term a, Term b) { return a - lower::floor_divide(a, b) * b; }

View map_stored(const Call& call, Formula formula, schema::Activation activation) {
  const View a = call.input(0);
  const auto activated = [&](Term x, Term y) { return activate(formula(x, y), convert(activation)); };
  return call.builder.map("result", call.type(0), activated, a, call.input_like(1, a));
}

// On the stored values, whatever their scales.
template <Formula kFormula>
View plain(const Call& call) {
  return map_stored(call, kFormula, schema::Activation::NONE);
}

View map_real(const Call& call, Formula formula, Lowering lowering, schema::Activation activation) {
  if (!call.is_quantized(0)) return map_stored(call, formula, activation);
  const quantized::Input a = call.quantized_input(0);
  call.input_like(1, a.view);
  quantized::Result result = call.result(activation);
  result.type = call.type(0);
  return lowering(call.builder, a, call.quantized_input(1), result);
}

template <Formula kFormula, Lowering kLowering, typename Options>
View activated(const Call& call) {
  return map_real(call, kFormula, kLowering, call.options<Options>().activation);
}

View square_of_difference(const Call& call) {
  return map_real(call, squared_difference, quantized::squared_difference, schema::Activation::NONE);
}

// Slopes of 8 bits go with an input of 16.
View prelu(const Call& call) {
  if (!call.is_quantized(0)) {
    const auto formula = [](Term x, Term slope) { return lower::leaky_relu(x, slope); };
    return call.builder.map("activated", ElementType::F32, formula, call.input(0), call.real_input(1));
  }
  return quantized::prelu(call.builder, call.quantized_input(0), call.quantized_input(1), call.result());
}

View power(const Call& call) {
  const View exponents = call.input_like(1, call.input(0));
  if (call.builder.is_constant(exponents) && element_count(exponents.shape) == 1) {
    const float exponent = call.builder.floats(exponents)[0];
    const auto raise = [&](Term x, Term) { return lower::simple_power(x, exponent); };
    if (lower::is_simple_exponent(exponent))
      return call.builder.map("result", ElementType::F32, raise, call.input(0), exponents);
  }
  return plain<lower::power>(call);
}

View add_all(const Call& call) {
  View sum = call.input(0);
  for (int position = 1; position < call.operand_count(); ++position) {
    sum = call.builder.map("sum", call.type(0), add, sum, call.input_like(position, sum));
  }
  return sum;
}

constexpr Entry kOperators[] = {
    {Code::ADD, activated<add, quantized::add, schema::AddOptions>},
    {Code::ADD_N, add_all, kInt32 | kFloat},
    {Code::DIV, activated<divide, quantized::divide, schema::DivOptions>, kReal | kInt32,
     "Dividing an i32 by zero gives zero"},
    {Code::FLOOR_DIV, plain<lower::floor_divide>, kInt32 | kFloat},
    {Code::FLOOR_MOD, plain<floor_modulo>, kIndices},
    {Code::MAXIMUM, plain<maximum>},
    {Code::MINIMUM, plain<minimum>},
    {Code::MUL, activated<multiply, quantized::multiply, schema::MulOptions>},
    {Code::POW, power, kFloat},
    {Code::PRELU, prelu, kReal},
    {Code::SQUARED_DIFFERENCE, square_of_difference, kSigned | kInt32 | kFloat},
    {Code::SUB, activated<subtract, quantized::subtract, schema::SubOptions>},
};

}  // namespace

std::span<const Entry> binary_operators() { return kOperators; }

}  // namespace npu::tflite
