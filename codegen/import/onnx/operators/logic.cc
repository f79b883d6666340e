// Comparisons and selection, from which models build their masks. A bool is a u8 that is 0 or 1.
#include "codegen/import/onnx/operators.h"
#include "codegen/lower/movement.h"
#include "codegen/lower/positions.h"
#include "codegen/lower/real.h"
#include "codegen/lower/shapes.h"

namespace npu::onnx {
namespace {

Term is_equal(Terms x) { return equal(x[0], x[1]); }
Term is_less(Terms x) { return less(x[0], x[1]); }
Term is_greater(Terms x) { return greater(x[0], x[1]); }
Term is_at_most(Terms x) { return at_most(x[0], x[1]); }
Term is_at_least(Terms x) { return at_least(x[0], x[1]); }
Term is_nan(Terms x) { return unequal(x[0], x[0]); }
Term is_false(Terms x) { return equal(x[0], 0); }
Term are_both(Terms x) { return minimum(x[0], x[1]); }
Term is_either(Terms x) { return maximum(x[0], x[1]); }
Term is_just_one(Terms x) { return unequal(x[0], x[1]); }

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

// A negative index counts from the end.
Value one_hot(Node& node) {
  Builder& builder = node.builder;
  const View depths = lower::cast(builder, elements(builder, node.input(1)), ElementType::I32);
  if (!builder.is_constant(depths)) throw Unsupported("with a depth computed at run time");
  const int64_t depth = builder.integers(lower::reshape(depths, {}))[0];
  View indices = elements(builder, node.input(0));
  if (is_float(builder.type(indices))) indices = lower::cast(builder, indices, ElementType::I32);
  const auto resolve = [&](Term index) { return convert(index + less(index, 0) * depth, ir::Lane::I32); };
  const View positions = builder.map("positions", ElementType::I32, resolve, indices);
  const View values = lower::reshape(elements(builder, node.input(2)), {2});
  const View off = lower::slice(builder, values, 0, {0});
  return plain(
      lower::one_hot(builder, positions, node.integer("axis", -1), depth, lower::slice(builder, values, 0, {1}), off));
}

// Keeps what lies on one side of a diagonal, which may be moved to the right.
Value triangle(Node& node) {
  Builder& builder = node.builder;
  const Value& input = node.input(0);
  if (input.rank() < 2) fail("its input is {}, not matrices", to_string(input.shape));
  if (input.is_empty()) return input;
  const View shift = node.has_input(1) ? elements(builder, node.input(1)) : builder.integer(ElementType::I32, 0);
  const View rows = lower::reshape(lower::count_to(builder, input.shape.end()[-2]), {-1, 1});
  const View columns = lower::count_to(builder, input.shape.back());
  const auto is_dropped = node.flag("upper", true) ? is_less : is_greater;
  return map(builder, node.input_type(0), {input, plain(rows), plain(columns), plain(lower::reshape(shift, {}))},
             [&](Terms x) {
               const std::array diagonals = {x[2] - x[1], convert(x[3], ir::Lane::I32)};
               return select(convert(is_dropped(diagonals), x[0].lane()), 0, x[0]);
             });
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
    {"OneHot", Types::Any, one_hot, "axis"},
    {"Or", Types::Bools, test<is_either>},
    {"Trilu", Types::Any, triangle, "upper"},
    {"Where", Types::Any, where},
    {"Xor", Types::Bools, test<is_just_one>},
});

}  // namespace

std::span<const Operator> logic_operators() { return kOperators; }

}  // namespace npu::onnx
