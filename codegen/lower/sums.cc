// The operators of sums.h that multiply.
#include "codegen/lower/sums.h"

#include <algorithm>
#include <numeric>

#include "codegen/ir/verify.h"
#include "codegen/lower/movement.h"
#include "codegen/lower/shapes.h"
#include "support/base/bytes.h"
#include "support/base/diagnostic.h"

namespace npu::lower {
namespace {

void expect_filters(const View& image, const View& weights) {
  expect_image(image.shape);
  if (weights.shape.size() != 4)
    fail("its weights are {}, not [filters, height, width, channels]", to_string(weights.shape));
  if (image.shape[3] % weights.shape[3] != 0) {
    fail("its input has {} channels, but each filter reads {}", image.shape[3], weights.shape[3]);
  }
}

// One axis of a transposed convolution, as a plain one with `stride` results for each position.
//
// Result `stride * q + phase`, before cutting, sums input q - j times weight `stride * j + phase` over all j.
struct Phases {
  ir::WindowAxis slide;
  int64_t positions = 0;
  int64_t count = 1;             // For each position.
  Range kept;                    // Of the positions' phases, end to end.
  std::vector<int64_t> weights;  // For each phase and tap. Past the last weight is a zero.
};

Phases split_into_phases(ir::WindowAxis axis, int64_t input_extent, int64_t extent) {
  ir::verify(ir::WindowAxis{axis.taps, axis.stride, axis.dilation, std::abs(axis.pad_before)});
  // One pixel never takes a step, so any stride gives the same results. With this one, no tap falls on padding.
  if (input_extent == 1) axis.stride = std::max(axis.stride, axis.reach());
  const auto floor_div = [&](int64_t x) { return x >= 0 ? x / axis.stride : -ceil_div(-x, axis.stride); };
  const int64_t least_taps = ceil_div(axis.reach(), axis.stride);
  const int64_t first = floor_div(axis.pad_before);
  const int64_t taps = std::max(least_taps, first + 1);  // A window cannot start inside its input.

  Phases phases = {.slide = {.taps = taps, .pad_before = taps - 1 - first},
                   .positions = floor_div(axis.pad_before + extent - 1) - first + 1,
                   .count = axis.stride,
                   .kept = {axis.pad_before - first * axis.stride, extent}};
  for (int64_t phase = 0; phase < axis.stride; ++phase) {
    for (int64_t j = taps; j-- > 0;) {
      const int64_t at = axis.stride * j + phase;
      phases.weights.push_back(at % axis.dilation == 0 && at < axis.reach() ? at / axis.dilation : axis.taps);
    }
  }
  return phases;
}

// Gives [groups, row phases, column phases, filters of a group] filters.
View phase_weights(Builder& builder, const Factor& weights, const Phases& rows, const Phases& columns, int64_t groups) {
  const ElementType type = builder.type(weights.view);
  const View zero = builder.constant("zero", {type, {}}, Shape{weights.zero});
  View result = pad(builder, weights.view, std::array<Margin, 4>{{{}, {0, 1}, {0, 1}, {}}}, zero);
  result = pick(builder, pick(builder, result, 1, rows.weights), 2, columns.weights);
  const int64_t depth = result.shape[3];
  result = reshape(result, {groups, -1, result.shape[1] / rows.slide.taps, rows.slide.taps,
                            result.shape[2] / columns.slide.taps, columns.slide.taps, depth});
  return reshape(transpose(builder, result, Shape{0, 2, 4, 1, 3, 5, 6}),
                 {-1, rows.slide.taps, columns.slide.taps, depth});
}

Shape leading_axes(const View& matrices) { return {matrices.shape.begin(), matrices.shape.end() - 2}; }

// As [batch, rows, columns].
View stack(Builder& builder, const View& matrices, Shape batch) {
  const int64_t count = element_count(batch);
  batch.insert(batch.end(), matrices.shape.end() - 2, matrices.shape.end());
  return reshape(broadcast_to(builder, matrices, batch), {count, batch.end()[-2], batch.back()});
}

// The array takes weights of one byte, so w = 256 * high + low goes through it twice.
View multiply_by_halves(Builder& builder, const Factor& left, const Factor& right, bool transposed) {
  if (right.zero != 0) fail("the zero point of its 16-bit weights is {}, not 0", right.zero);
  const View high = builder.map("high_bytes", ElementType::I8, [](Term w) { return w >> 8; }, right.view);
  const View low = builder.map("low_bytes", ElementType::U8, [](Term w) { return w - ((w >> 8) << 8); }, right.view);
  const View highs = multiply_matrices(builder, left, {high}, transposed);
  const View lows = multiply_matrices(builder, left, {low}, transposed);
  return builder.map("sums", builder.type(lows), [](Term a, Term b) { return (a << 8) + b; }, highs, lows);
}

}  // namespace

View convolve(Builder& builder, const Factor& image, const Factor& weights, const Window& window) {
  expect_filters(image.view, weights.view);
  Shape shape = slide_over(image.view.shape, window);
  shape[3] = weights.view.shape[0];
  const int64_t groups = image.view.shape[3] / weights.view.shape[3];
  return builder.core("sums",
                      ir::Contraction{image.view, weights.view, window.rows.slide, window.columns.slide, groups,
                                      image.zero, weights.zero},
                      shape);
}

View convolve_transposed(Builder& builder, const Factor& image, const Factor& weights, const Spread& spread,
                         const std::function<View(const View&)>& finish) {
  expect_filters(image.view, weights.view);
  const int64_t batch = image.view.shape[0];
  const int64_t filters = weights.view.shape[0];
  const int64_t groups = image.view.shape[3] / weights.view.shape[3];
  if (spread.rows.taps != weights.view.shape[1] || spread.columns.taps != weights.view.shape[2]) {
    fail("its window is {} x {}, but its weights are {}", spread.rows.taps, spread.columns.taps,
         to_string(weights.view.shape));
  }
  ir::verify(TensorType{ElementType::I8, {batch, spread.height, spread.width, filters}});
  const Phases rows = split_into_phases(spread.rows, image.view.shape[1], spread.height);
  const Phases columns = split_into_phases(spread.columns, image.view.shape[2], spread.width);
  const int64_t down = rows.count;
  const int64_t across = columns.count;

  const ir::Contraction core = {image.view,  phase_weights(builder, weights, rows, columns, groups),
                                rows.slide,  columns.slide,
                                groups,      image.zero,
                                weights.zero};
  View result = builder.core("sums", core, {batch, rows.positions, columns.positions, down * across * filters});
  result = transpose(builder, reshape(result, {-1, groups, down * across, filters / groups}), Shape{0, 2, 1, 3});
  result = finish(reshape(result, {batch * rows.positions, columns.positions, down * across, filters}));
  result = transpose(builder, reshape(result, {-1, columns.positions, down, across * filters}), Shape{0, 2, 1, 3});
  result = reshape(result, {batch, rows.positions * down, columns.positions * across, filters});
  return slice(builder, result, std::array{Range{0, batch}, rows.kept, columns.kept, Range{0, filters}});
}

View multiply_matrices(Builder& builder, const Factor& left, const Factor& right, bool transposed) {
  const Shape& a = left.view.shape;
  const Shape& b = right.view.shape;
  if (a.size() < 2 || b.size() < 2 || a.back() != b.end()[transposed ? -1 : -2]) {
    fail("{} cannot be multiplied by {}{}", to_string(a), to_string(b), transposed ? " transposed" : "");
  }
  if (builder.type(right.view) == ElementType::I16) return multiply_by_halves(builder, left, right, transposed);
  const int64_t depth = a.back();
  const int64_t columns = b.end()[transposed ? -2 : -1];
  const Shape batch = broadcast(leading_axes(left.view), leading_axes(right.view));
  Shape shape = batch;
  shape.insert(shape.end(), {a.end()[-2], columns});

  const bool shares_weights = element_count(leading_axes(right.view)) == 1;
  if (shares_weights && builder.is_constant(right.view)) {
    const View filters =
        transposed ? right.view : transpose(builder, reshape(right.view, {depth, columns}), Shape{1, 0});
    const Factor rows = {reshape(left.view, {1, 1, -1, depth}), left.zero};
    return reshape(convolve(builder, rows, {reshape(filters, {columns, 1, 1, depth}), right.zero}, {}), shape);
  }
  const View input = shares_weights ? reshape(left.view, {1, -1, depth}) : stack(builder, left.view, batch);
  const View weights = stack(builder, right.view, shares_weights ? leading_axes(right.view) : batch);
  const ir::Product core = {input, weights, transposed, left.zero, right.zero};
  return reshape(builder.core("sums", core, {input.shape[0], input.shape[1], columns}), shape);
}

}  // namespace npu::lower
