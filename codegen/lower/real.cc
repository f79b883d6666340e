// The operators of real.h that work on whole tensors.
#include "codegen/lower/real.h"

#include "codegen/lower/movement.h"
#include "codegen/lower/positions.h"
#include "codegen/lower/shapes.h"
#include "codegen/lower/sums.h"

namespace npu::lower {
namespace {

Term truncate(Term x) {
  const Term down = floor(x);
  const Term up = -floor(-x);
  return select(less(x, 0), up, down);
}

// Keeps the low bits that `type` holds.
Term wrap(Term x, ElementType type) {
  const int64_t spare_bits = 8 * (byte_size(ir::element_type(x.lane())) - byte_size(type));
  if (spare_bits <= 0) return x;
  if (type != ElementType::U8) return (x << spare_bits) >> spare_bits;
  return x - ((x >> 8) << 8);
}

}  // namespace

View cast(Builder& builder, const View& input, ElementType type) {
  if (builder.type(input) == type) return input;
  const auto formula = [&](Term x) {
    if (is_float(type)) return convert(x, ir::Lane::F32);
    if (x.lane() == ir::Lane::F32) x = convert(truncate(x), ir::lane_of(type));
    return convert(wrap(x, type), ir::lane_of(type));
  };
  return builder.map("cast", type, formula, input);
}

View softmax(Builder& builder, const View& input, int64_t axis, float beta) {
  const View rows = {input.tensor, around_axis(input.shape, resolve_axis(axis, input.shape.size()))};
  const View peaks = reduce(builder, rows, Shape{1}, ir::Reducer::Maximum);
  const auto weigh = [&](Term x, Term peak) { return exp((x - peak) * beta); };
  const View terms = builder.map("terms", ElementType::F32, weigh, rows, peaks);
  const View sums = reduce(builder, terms, Shape{1}, ir::Reducer::Sum);
  return {builder.map("shares", ElementType::F32, std::divides(), terms, sums).tensor, input.shape};
}

// A peak's term is 1, which would swamp the small ones. So the peaks are counted apart.
View log_softmax(Builder& builder, const View& input, int64_t axis) {
  const View peaks = lower::reduce(builder, input, Shape{axis}, ir::Reducer::Maximum);
  const View shifted = builder.map("shifted", ElementType::F32, std::minus(), input, peaks);
  const auto sum = [&](Term (*term)(Term)) {
    return lower::reduce(builder, builder.map("terms", ElementType::F32, term, shifted), Shape{axis}, ir::Reducer::Sum);
  };
  const View peak_counts = sum([](Term x) { return equal(x, 0); });
  const View rest = sum([](Term x) { return exp(x) - equal(x, 0); });
  const auto logarithm = [](Term count, Term others) { return log_of_one_plus(count - 1 + others); };
  return builder.map("shares", ElementType::F32, std::minus(), shifted,
                     builder.map("logarithms", ElementType::F32, logarithm, peak_counts, rest));
}

// Each step adds the sums so far to themselves, shifted twice as far as before.
View cumulative_sum(Builder& builder, const View& input, int64_t axis, Accumulation accumulation) {
  const int along = resolve_axis(axis, input.shape.size());
  const ElementType type = builder.type(input);
  const View zero = builder.constant("zero", {type, {}}, Shape{0});
  const auto shifted = [&](const View& view, int64_t distance) {
    std::vector<Margin> margins(view.shape.size());
    margins[along] = accumulation.is_reversed ? Margin{-distance, distance} : Margin{distance, -distance};
    return pad(builder, view, margins, zero);
  };
  View sums = accumulation.is_exclusive ? shifted(input, 1) : input;
  for (int64_t distance = 1; distance < sums.shape[along]; distance *= 2) {
    sums = builder.map("sums", type, std::plus(), sums, shifted(sums, distance));
  }
  return sums;
}

View one_hot(Builder& builder, const View& indices, int64_t axis, int64_t depth, const View& on, const View& off) {
  if (is_float(builder.type(indices))) fail("its indices are {}", name(builder.type(indices)));
  const int along = resolve_axis(axis, indices.shape.size() + 1);
  Shape shape(indices.shape.size() + 1, 1);
  shape[along] = depth;
  const auto choose = [](Term index, Term position, Term a, Term b) {
    return select(convert(equal(convert(index, ir::Lane::I32), position), a.lane()), a, b);
  };
  const View positions = {count_to(builder, depth).tensor, shape};
  return builder.map("chosen", builder.type(on), choose, with_new_axis(indices, along), positions, reshape(on, {}),
                     reshape(off, {}));
}

View mean(Builder& builder, const View& input, std::span<const int64_t> axes) {
  const View sums = reduce(builder, input, axes, ir::Reducer::Sum);
  const int64_t count = element_count(input.shape) / element_count(sums.shape);
  return builder.map("mean", builder.type(sums), [&](Term sum) { return sum / count; }, sums);
}

Normalized normalize(Builder& builder, const View& input, std::span<const int64_t> axes, float epsilon) {
  const View average = mean(builder, input, axes);
  const View centered = builder.map("centered", ElementType::F32, std::minus(), input, average);
  const View squares = builder.map("squares", ElementType::F32, [](Term x) { return x * x; }, centered);
  const auto invert = [&](Term variance) { return 1 / sqrt(variance + epsilon); };
  const View inverse = builder.map("inverse_deviation", ElementType::F32, invert, mean(builder, squares, axes));
  return {builder.map("normalized", ElementType::F32, std::multiplies(), centered, inverse), average, inverse};
}

}  // namespace npu::lower
