// The calls that save a writer from spelling out moves and compositions. They are never printed, but for `reshape`.
#include "codegen/ir/verify.h"
#include "codegen/lower/movement.h"
#include "codegen/lower/real.h"
#include "codegen/lower/shapes.h"
#include "codegen/lower/sums.h"
#include "codegen/text/formula.h"

namespace npu::nir {
namespace {

using ir::View;
using Operand = Formula::Operand;

View input_of(Formula& formula, Arguments& arguments) { return formula.tensor(arguments.required("input")); }

View floats_of(Formula& formula, Arguments& arguments) {
  View input = input_of(formula, arguments);
  const ElementType type = formula.builder().type(input);
  if (!is_float(type)) fail("it takes floats, not {}; convert with f32(...)", name(type));
  return input;
}

float read_real(Arguments& arguments, std::string_view parameter, float otherwise) {
  const Syntax* given = arguments.optional(parameter);
  return given != nullptr ? ir::to_float(read_number(*given).real) : otherwise;
}

Shape read_axes(Arguments& arguments) {
  const Syntax* given = arguments.optional("axes");
  return given != nullptr ? read_integers(*given) : Shape{-1};
}

//===-- Movement ----------------------------------------------------------===//

Operand reshape(Formula& formula, Arguments& arguments) {
  const View input = input_of(formula, arguments);
  View result = lower::reshape(input, read_integers(arguments.required("shape")));
  ir::verify(TensorType{formula.builder().type(input), result.shape});
  return result;
}

Operand transpose(Formula& formula, Arguments& arguments) {
  const View input = input_of(formula, arguments);
  return lower::transpose(formula.builder(), input, read_integers(arguments.required("order")));
}

Operand slice(Formula& formula, Arguments& arguments) {
  const View input = input_of(formula, arguments);
  const int64_t axis = read_integer(arguments.required("axis"));
  const lower::Range range = {read_integer(arguments.required("begin")), read_integer(arguments.required("count")),
                              arguments.integer("step", 1)};
  return lower::slice(formula.builder(), input, axis, range);
}

Operand concatenate(Formula& formula, Arguments& arguments) {
  std::vector<View> inputs;
  for (const Syntax* input : arguments.unnamed()) inputs.push_back(formula.tensor(*input));
  return lower::concatenate(formula.builder(), inputs, read_integer(arguments.required("axis")));
}

Operand broadcast(Formula& formula, Arguments& arguments) {
  const View input = input_of(formula, arguments);
  return lower::broadcast_to(formula.builder(), input, read_shape(arguments.required("shape")));
}

Operand pad(Formula& formula, Arguments& arguments) {
  constexpr std::string_view kBorders[] = {"edge", "reflect", "symmetric", "wrap"};
  lower::Builder& builder = formula.builder();
  const View input = input_of(formula, arguments);
  const Syntax& list = arguments.required("margins");
  if (list.kind != Syntax::Kind::List) fail_on(list.text, "expected [before, after] for each axis");
  std::vector<lower::Margin> margins;
  for (const Syntax& item : list.items) {
    const Shape ends = read_integers(item);
    if (ends.empty() || ends.size() > 2) fail_on(item.text, "expected [before, after], or one number for both");
    margins.push_back({ends.front(), ends.back()});
  }
  const Syntax* fill = arguments.optional("fill");
  if (fill != nullptr && fill->kind == Syntax::Kind::Word) {
    return lower::pad(builder, input, margins, static_cast<lower::Border>(read_choice(*fill, kBorders)));
  }
  const ElementType type = builder.type(input);
  const Shape value = {fill != nullptr ? read_number(*fill).as(type) : 0};
  return lower::pad(builder, input, margins, builder.constant("fill", {type, {}}, value));
}

Operand take(Formula& formula, Arguments& arguments) {
  const View input = input_of(formula, arguments);
  const View indices = formula.tensor(arguments.required("indices"));
  return lower::gather(formula.builder(), input, indices, arguments.integer("axis", 0));
}

template <View (*kShuffle)(lower::Builder&, const View&, int64_t)>
Operand shuffle(Formula& formula, Arguments& arguments) {
  const View input = input_of(formula, arguments);
  return kShuffle(formula.builder(), input, read_integer(arguments.required("block")));
}

//===-- Arithmetic --------------------------------------------------------===//

Operand matmul(Formula& formula, Arguments& arguments) {
  lower::Factor left = {input_of(formula, arguments)};
  lower::Factor right = {formula.tensor(arguments.required("weights"))};
  left.zero = static_cast<int32_t>(arguments.integer("input_zero", 0));
  right.zero = static_cast<int32_t>(arguments.integer("weight_zero", 0));
  return lower::multiply_matrices(formula.builder(), left, right, arguments.flag("transposed"));
}

Operand reduce(Formula& formula, Arguments& arguments) {
  const View input = input_of(formula, arguments);
  const auto reducer = static_cast<ir::Reducer>(read_choice(arguments.required("reducer"), kReducers));
  return lower::reduce(formula.builder(), input, read_axes(arguments), reducer);
}

template <ir::Reducer kReducer>
Operand find_extreme(Formula& formula, Arguments& arguments) {
  const View input = input_of(formula, arguments);
  return lower::find_extreme(formula.builder(), input, arguments.integer("axis", -1), {kReducer});
}

Operand mean(Formula& formula, Arguments& arguments) {
  const View input = floats_of(formula, arguments);
  return lower::mean(formula.builder(), input, read_axes(arguments));
}

Operand softmax(Formula& formula, Arguments& arguments) {
  const View input = floats_of(formula, arguments);
  const int64_t axis = arguments.integer("axis", -1);
  return lower::softmax(formula.builder(), input, axis, read_real(arguments, "beta", 1));
}

Operand normalize(Formula& formula, Arguments& arguments) {
  const View input = floats_of(formula, arguments);
  const Shape axes = read_axes(arguments);
  return lower::normalize(formula.builder(), input, axes, read_real(arguments, "epsilon", 1e-5F)).result;
}

Operand abs(Formula& formula, Arguments& arguments) { return lower::abs(formula.term(arguments.required("x"))).node; }

Operand relu(Formula& formula, Arguments& arguments) {
  return lower::maximum(formula.term(arguments.required("x")), 0).node;
}

template <lower::Term (*kFunction)(lower::Term)>
Operand real_function(Formula& formula, Arguments& arguments) {
  const lower::Term x = formula.term(arguments.required("x"));
  if (x.lane() != ir::Lane::F32) fail("it takes floats, not {}; convert with f32(...)", name(x.lane()));
  return kFunction(x).node;
}

constexpr Word kWords[] = {
    {"reshape", reshape},
    {"transpose", transpose},
    {"slice", slice},
    {"concatenate", concatenate},
    {"broadcast", broadcast},
    {"pad", pad},
    {"take", take},
    {"depth_to_space", shuffle<lower::depth_to_space>},
    {"space_to_depth", shuffle<lower::space_to_depth>},
    {"matmul", matmul},
    {"reduce", reduce},
    {"argmin", find_extreme<ir::Reducer::Minimum>},
    {"argmax", find_extreme<ir::Reducer::Maximum>},
    {"mean", mean},
    {"softmax", softmax},
    {"normalize", normalize},
    {"abs", abs},
    {"relu", relu},
    {"logistic", real_function<lower::logistic>},
    {"tanh", real_function<lower::tanh>},
    {"log", real_function<lower::log>},
    {"sin", real_function<lower::sin>},
    {"cos", real_function<lower::cos>},
    {"erf", real_function<lower::erf>},
    {"gelu", real_function<lower::gelu>},
    {"hard_swish", real_function<lower::hard_swish>},
};

}  // namespace

std::span<const Word> composite_words() { return kWords; }

}  // namespace npu::nir
