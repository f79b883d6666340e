// Comparisons and selection, from which models build their masks. A bool is a u8 that is 0 or 1.
#include "codegen/import/onnx/operators.h"

namespace npu::onnx {
namespace {

Term is_equal(Terms x) { return equal(x[0], x[1]); }
Term is_less(Terms x) { return less(x[0], x[1]); }
Term is_greater(Terms x) { return less(x[1], x[0]); }
Term is_at_most(Terms x) { return is_less(x) + is_equal(x); }
Term is_at_least(Terms x) { return is_greater(x) + is_equal(x); }
Term is_nan(Terms x) { return 1 - equal(x[0], x[0]); }
Term is_false(Terms x) { return equal(x[0], 0); }
Term are_both(Terms x) { return minimum(x[0], x[1]); }
Term is_either(Terms x) { return maximum(x[0], x[1]); }
Term is_just_one(Terms x) { return 1 - is_equal(x); }

template <Term (*Predicate)(Terms), size_t Arity = 2>
Value test(Node& node) {
  return map(node.builder, ElementType::U8, node.operands(Arity),
             [](Terms x) { return convert(Predicate(x), ir::Lane::I32); });
}

Value where(Node& node) {
  if (node.inputs_of_one_type(1).size() != 2) fail("it has {} inputs, not 3", node.inputs.size());
  return map(node.builder, node.input_type(1), {node.input(0), node.input(1), node.input(2)},
             [](Terms x) { return select(convert(x[0], x[1].lane()), x[1], x[2]); });
}

constexpr auto kOperators = std::to_array<Operator>({
    {"And", Types::Bools, test<are_both>},
    {"Equal", Types::Any, test<is_equal>},
    {"Greater", Types::Any, test<is_greater>},
    {"GreaterOrEqual", Types::Any, test<is_at_least>},
    {"IsNaN", Types::Floats, test<is_nan, 1>},
    {"Less", Types::Any, test<is_less>},
    {"LessOrEqual", Types::Any, test<is_at_most>},
    {"Not", Types::Bools, test<is_false, 1>},
    {"Or", Types::Bools, test<is_either>},
    {"Where", Types::Any, where},
    {"Xor", Types::Bools, test<is_just_one>},
});

}  // namespace

std::span<const Operator> logic_operators() { return kOperators; }

}  // namespace npu::onnx
