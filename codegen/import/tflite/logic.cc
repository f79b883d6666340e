// Comparisons and selection, from which models build their masks. A bool is a u8.
#include "codegen/import/tflite/operators.h"
#include "codegen/lower/quantized/operators.h"
#include "codegen/lower/real.h"

namespace npu::tflite {
namespace {

using lower::Term;

Term is_equal(Term a, Term b) { return equal(a, b); }
Term is_unequal(Term a, Term b) { return unequal(a, b); }
Term is_less(Term a, Term b) { return less(a, b); }
Term are_both(Term a, Term b) { return minimum(a, b); }
Term is_either(Term a, Term b) { return maximum(a, b); }

template <Term (*kPredicate)(Term, Term)>
View test(const Call& call) {
  call.input_like(1, call.input(0));
  if (!call.is_quantized(0) || !call.tensors.quantization(call.operand(0))) {
    const auto formula = [](Term x, Term y) { return lower::convert(kPredicate(x, y), ir::Lane::I32); };
    const View left = call.stored_input(0);
    return call.builder.map("result", ElementType::U8, formula, left, call.stored_input(1));
  }
  const quantized::Input a = call.quantized_input(0);
  const quantized::Input b = call.quantized_input(1);
  const auto formula = [&](Term x, Term y) {
    const Term left = comparable(x, a);
    return kPredicate(left, comparable(y, b));
  };
  return call.builder.map("result", ElementType::U8, formula, a.view, b.view);
}

View negate(const Call& call) {
  return call.builder.map("result", ElementType::U8, [](Term x) { return equal(x, 0); }, call.input(0));
}

View choose(const Call& call, const View& conditions) {
  const auto formula = [](Term condition, Term a, Term b) { return select(lower::convert(condition, a.lane()), a, b); };
  return call.builder.map("chosen", call.type(1), formula, conditions, call.input(1),
                          call.input_like(2, call.input(1)));
}

View select_elements(const Call& call) { return choose(call, call.input(0)); }

// A list of conditions goes along the first axis.
View select_rows(const Call& call) {
  View conditions = call.input(0);
  if (conditions.shape.size() == 1) conditions.shape.resize(std::max<size_t>(call.input(1).shape.size(), 1), 1);
  return choose(call, conditions);
}

View one_hot(const Call& call) {
  const View on = call.input(2);
  return lower::one_hot(call.builder, call.input(0), call.options<schema::OneHotOptions>().axis, call.integer(1), on,
                        call.input_like(3, on));
}

constexpr Types kComparable = kAny & ~only(ElementType::I16);

constexpr Entry kOperators[] = {
    {Code::EQUAL, test<is_equal>, kComparable},
    {Code::GREATER, test<lower::greater>, kComparable},
    {Code::GREATER_EQUAL, test<lower::at_least>, kComparable},
    {Code::LESS, test<is_less>, kComparable},
    {Code::LESS_EQUAL, test<lower::at_most>, kComparable},
    {Code::LOGICAL_AND, test<are_both>, kBool, "Of bools"},
    {Code::LOGICAL_NOT, negate, kBool, "Of bools"},
    {Code::LOGICAL_OR, test<is_either>, kBool, "Of bools"},
    {Code::NOT_EQUAL, test<is_unequal>, kComparable},
    {Code::ONE_HOT, one_hot, kIndices},
    {Code::SELECT, select_rows, kBool, "Between values of any type"},
    {Code::SELECT_V2, select_elements, kBool, "Between values of any type"},
};

}  // namespace

std::span<const Entry> logic_operators() { return kOperators; }

}  // namespace npu::tflite
