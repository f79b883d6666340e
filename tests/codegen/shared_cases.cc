// Sweeps through the lowerings that all frameworks share: moves, sums, floats, and state.
#include "codegen/lower/movement.h"
#include "codegen/lower/real.h"
#include "codegen/lower/shapes.h"
#include "codegen/lower/sums.h"
#include "runtime/fuzz/random_core.h"
#include "tests/codegen/case_maker.h"

namespace npu::testing {
namespace {

using lower::Builder;
using lower::Term;
using lower::View;

constexpr ElementType kSizes[] = {ElementType::I8, ElementType::I16, ElementType::F32, ElementType::I64};

View input(CaseMaker& make, const TensorType& type) { return {make.input(type), type.shape}; }
View constant(CaseMaker& make, const TensorType& type) { return {make.constant(type), type.shape}; }
void output(CaseMaker& make, Builder& builder, const View& view) {
  make.output(builder.publish(view, make.fresh_name()));
}

View doubled(Builder& builder, const View& view) {
  return builder.map("doubled", builder.type(view), [](Term x) { return x + x; }, view);
}

Shape any_shape(CaseMaker& make) {
  Shape shape(make.random.between(1, 5));
  for (int64_t& extent : shape) extent = make.random.between(1, 5);
  shape[make.random.between(0, std::ssize(shape) - 1)] = make.awkward_extent(70);
  return shape;
}

View any_move(CaseMaker& make, Builder& builder, const View& x, int64_t kind) {
  return fuzz::any_move(make, builder, x, static_cast<fuzz::MoveKind>(kind % fuzz::kMoveKinds));
}

// From input to output, between two maps, and after another move.
void moves(CaseMaker& make) {
  Builder builder(make.graph, make.name);
  View x = input(make, {kSizes[make.index % 4], any_shape(make)});
  const int place = make.index / fuzz::kMoveKinds % 3;
  if (place == 1) x = doubled(builder, x);
  if (place == 2) x = any_move(make, builder, x, make.random.between(0, 3));
  x = any_move(make, builder, x, make.index);
  output(make, builder, place == 1 ? doubled(builder, x) : x);
}

// Rows are cut apart and joined again in another order, so that tensors can lie inside each other.
void shared_storage(CaseMaker& make) {
  Builder builder(make.graph, make.name);
  const int64_t width = make.index % 2 == 0 ? 128 : make.awkward_extent(70);
  const View x = doubled(builder, input(make, {kSizes[make.index / 2 % 4], {4, width}}));
  const View top = slice(builder, x, 0, {0, 1});
  const View bottom = doubled(builder, slice(builder, x, 0, {2, 2}));
  const View joined = concatenate(builder, std::array{bottom, top, doubled(builder, top), bottom}, 0);
  output(make, builder, doubled(builder, concatenate(builder, std::array{x, joined}, 0)));
  output(make, builder, doubled(builder, slice(builder, joined, 0, {1, 3})));
}

// Tensors that are larger than a scratchpad.
void large_moves(CaseMaker& make) {
  Builder builder(make.graph, make.name);
  const View x = doubled(builder, input(make, {kSizes[make.index % 3], {2, 67, 131, 17}}));
  output(make, builder, any_move(make, builder, x, make.index));
}

// A streaming window of the last few inputs, a running sum, and two states that change places.
void states(CaseMaker& make) {
  Builder builder(make.graph, make.name);
  const ElementType type = kSizes[make.index % 4];
  const int64_t width = make.awkward_extent(70);
  const auto start_state = [&](const Shape& shape) { return make.whole(make.state({type, shape})); };
  const View x = input(make, {type, {1, width}});
  const std::array before = {start_state({3, width}), start_state({1, width}), start_state({1, width}),
                             start_state({1, width})};
  const View window = concatenate(builder, std::array{before[0], x}, 0);
  const View sum = builder.map("sum", type, std::plus(), before[1], x);
  const std::array after = {slice(builder, window, 0, {1, 3}), sum, before[3], before[2]};
  for (size_t i = 0; i < after.size(); ++i) make.graph.states[i].after = builder.publish(after[i], make.fresh_name());
  output(make, builder, concatenate(builder, std::array{window, sum, before[1], before[2]}, 0));
}

void transposed_convolutions(CaseMaker& make) {
  Builder builder(make.graph, make.name);
  Random& random = make.random;
  const ElementType type = kSizes[make.index % 3];
  const auto any_axis = [&] {
    return ir::WindowAxis{random.between(1, 4), random.between(1, 3), random.between(1, 2), random.between(-1, 3)};
  };
  const lower::Spread spread = {any_axis(), any_axis(), random.between(1, 12), random.between(1, 12)};
  const int64_t groups = random.between(1, 2);
  const int64_t depth = make.awkward_extent(9);
  const View image =
      input(make, {type, {random.between(1, 2), random.between(1, 5), random.between(1, 5), groups * depth}});
  const View weights =
      constant(make, {is_float(type) ? type : ElementType::I8,
                      {groups * make.awkward_extent(9), spread.rows.taps, spread.columns.taps, depth}});
  output(make, builder, convolve_transposed(builder, {image}, {weights}, spread, [&](const View& sums) {
           return doubled(builder, sums);
         }));
}

void floats(CaseMaker& make) {
  Builder builder(make.graph, make.name);
  const View x = input(make, {ElementType::F32, {3, make.awkward_extent(40), make.awkward_extent(70)}});
  constexpr Term (*kFunctions[])(Term) = {lower::logistic, lower::tanh,         lower::erf,
                                          lower::gelu,     lower::gelu_by_tanh, lower::hard_swish};
  const int64_t axis = make.index % 3;
  output(make, builder, builder.map("function", ElementType::F32, kFunctions[make.index], x));
  output(make, builder, softmax(builder, x, axis));
  output(make, builder, normalize(builder, x, Shape{axis}, 1e-5F).result);
  output(make, builder, find_extreme(builder, x, axis, {.takes_last = make.index > 2, .index_type = ElementType::I64}));
  output(make, builder, cast(builder, x, kSizes[make.index % 4]));
}

// Float sums that no chip holds at once, and whose order must be kept all the same.
void long_float_sums(CaseMaker& make) {
  Builder builder(make.graph, make.name);
  const auto floats = [&](const Shape& shape) { return input(make, {ElementType::F32, shape}); };
  if (make.index == 0) {
    const lower::Window window = {{{3, 1, 1, 1}, 1}, {{3, 1, 1, 1}, 1}};
    output(make, builder,
           convolve(builder, {floats({1, 2, 3, 4100})}, {constant(make, {ElementType::F32, {5, 3, 3, 4100}})}, window));
  } else if (make.index == 1) {
    output(make, builder, multiply_matrices(builder, {floats({2, 70001})}, {floats({70001, 3})}));
  } else if (make.index == 2) {
    output(make, builder, pool(builder, floats({1, 150, 161, 3}), {{{149}}, {{160}}}, ir::Reducer::Sum));
  } else {
    output(make, builder, reduce(builder, floats({2, 70001, make.index - 2}), Shape{1}, ir::Reducer::Sum));
  }
}

constexpr Sweep kSweeps[] = {
    {"moves", 6 * fuzz::kMoveKinds, moves},
    {"shared_storage", 8, shared_storage},
    {"large_moves", fuzz::kMoveKinds, large_moves},
    {"states", 4, states},
    {"transposed_convolutions", 9, transposed_convolutions},
    {"floats", 6, floats},
    {"long_float_sums", 5, long_float_sums},
};

}  // namespace

std::span<const Sweep> shared_sweeps() { return kSweeps; }

}  // namespace npu::testing
