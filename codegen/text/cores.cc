// The calls that are cores. Each works out the shape of its results, and leaves the rest of the rules to `verify`.
#include "codegen/lower/window.h"
#include "codegen/text/formula.h"

namespace npu::nir {
namespace {

using Operand = Formula::Operand;

ir::View tensor_of_rank(Formula& formula, Arguments& arguments, std::string_view parameter, size_t rank) {
  const Syntax& syntax = arguments.required(parameter);
  ir::View view = formula.tensor(syntax);
  if (view.shape.size() != rank) {
    fail_on(syntax.text, "'{}' needs {} dimensions, not the shape {}", parameter, rank, to_string(view.shape));
  }
  return view;
}

// Of `[a, b]`, or of one thing that stands for both.
const Syntax* half_of(const Syntax* pair, int index) {
  if (pair->kind != Syntax::Kind::List) return pair;
  if (pair->items.size() != 2) fail_on(pair->text, "expected one number, or a list of two");
  return &pair->items[index];
}

struct Slide {
  ir::WindowAxis rows;
  ir::WindowAxis columns;
  Shape results;
};

Slide read_slide(Arguments& arguments, const Shape& image, const Shape& taps) {
  const Syntax* stride = arguments.named("stride");
  const Syntax* dilation = arguments.named("dilation");
  const Syntax* padding = arguments.named("padding");
  const auto read_axis = [&](int index) {
    lower::PaddedAxis axis = {{.taps = taps[index]}};
    if (stride != nullptr) axis.slide.stride = read_integer(*half_of(stride, index));
    if (dilation != nullptr) axis.slide.dilation = read_integer(*half_of(dilation, index));
    if (padding == nullptr) return axis;
    if (padding->kind == Syntax::Kind::Word) {
      const bool is_same = read_choice(*padding, std::array<std::string_view, 2>{"valid", "same"}) == 1;
      return is_same ? lower::pad_same(axis.slide, image[1 + index]) : axis;
    }
    axis.slide.pad_before = read_integer(*half_of(half_of(padding, index), 0));
    axis.pad_after = read_integer(*half_of(half_of(padding, index), 1));
    return axis;
  };
  const lower::Window window = {read_axis(0), read_axis(1)};
  return {window.rows.slide, window.columns.slide, lower::slide_over(image, window)};
}

int32_t read_zero(Arguments& arguments, std::string_view parameter) {
  const Syntax* zero = arguments.named(parameter);
  return zero != nullptr ? static_cast<int32_t>(read_integer(*zero)) : 0;
}

ir::Reducer read_reducer(Arguments& arguments) {
  return static_cast<ir::Reducer>(read_choice(arguments.required("reducer"), kReducers));
}

Operand contraction(Formula& formula, Arguments& arguments) {
  const ir::View input = tensor_of_rank(formula, arguments, "input", 4);
  const ir::View weights = tensor_of_rank(formula, arguments, "weights", 4);
  if (input.shape[3] % weights.shape[3] != 0) {
    fail("the input has {} channels, but each filter reads {}", input.shape[3], weights.shape[3]);
  }
  Slide slide = read_slide(arguments, input.shape, {weights.shape[1], weights.shape[2]});
  slide.results[3] = weights.shape[0];
  return formula.core(ir::Contraction{input, weights, slide.rows, slide.columns, input.shape[3] / weights.shape[3],
                                      read_zero(arguments, "input_zero"), read_zero(arguments, "weight_zero")},
                      slide.results);
}

Operand product(Formula& formula, Arguments& arguments) {
  const ir::Product core = {tensor_of_rank(formula, arguments, "input", 3),
                            tensor_of_rank(formula, arguments, "weights", 3), arguments.flag("transposed"),
                            read_zero(arguments, "input_zero"), read_zero(arguments, "weight_zero")};
  return formula.core(core, {core.input.shape[0], core.input.shape[1], core.weights.shape[core.transposed ? 1 : 2]});
}

Operand pooling(Formula& formula, Arguments& arguments) {
  const ir::View input = tensor_of_rank(formula, arguments, "input", 4);
  const ir::Reducer reducer = read_reducer(arguments);
  const Syntax& window = arguments.required("window");
  const Slide slide =
      read_slide(arguments, input.shape, {read_integer(*half_of(&window, 0)), read_integer(*half_of(&window, 1))});
  return formula.core(ir::Pooling{input, slide.rows, slide.columns, reducer}, slide.results);
}

Operand reduction(Formula& formula, Arguments& arguments) {
  const ir::Reduction core = {tensor_of_rank(formula, arguments, "input", 3), read_reducer(arguments)};
  return formula.core(core, {core.input.shape[0], 1, core.input.shape[2]});
}

ir::Piece read_piece(Formula& formula, const Syntax& call, const Shape& results) {
  if (call.kind != Syntax::Kind::Call || lower_case(call.text) != "piece") fail_on(call.text, "expected piece(...)");
  Arguments arguments(call);
  const auto list = [&](std::string_view parameter, const Shape& otherwise) {
    const Syntax* given = arguments.named(parameter);
    return given != nullptr ? read_integers(*given) : otherwise;
  };
  ir::Piece piece = {formula.tensor(arguments.required("input")), list("origin", Shape(results.size())),
                     list("extents", results)};
  piece.strides = list("strides", ir::row_major_strides(piece.input.shape));
  piece.offset = arguments.integer("offset", 0);
  arguments.finish();
  return piece;
}

Operand move(Formula& formula, Arguments& arguments) {
  const Shape results = read_shape(arguments.required("shape"));
  ir::Move core;
  for (const Syntax* piece : arguments.unnamed()) core.pieces.push_back(read_piece(formula, *piece, results));
  return formula.core(std::move(core), results);
}

Operand gather(Formula& formula, Arguments& arguments) {
  const ir::Gather core = {tensor_of_rank(formula, arguments, "input", 3),
                           tensor_of_rank(formula, arguments, "indices", 1)};
  return formula.core(core, {core.input.shape[0], core.indices.shape[0], core.input.shape[2]});
}

constexpr Word kWords[] = {
    {"contraction", contraction}, {"product", product}, {"pooling", pooling},
    {"reduction", reduction},     {"move", move},       {"gather", gather},
};

}  // namespace

std::span<const Word> core_words() { return kWords; }

}  // namespace npu::nir
