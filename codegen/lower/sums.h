// Convolutions, matrix products, pools and reductions, up to their bare results: of i32, i64 or f32, as the cores give
// them. Bias, rescaling and activation differ between frameworks, and are the caller's.
//
// Images are [batch, height, width, channels]; a sequence is an image with one row.
#pragma once

#include "codegen/lower/builder.h"
#include "codegen/lower/window.h"

namespace npu::lower {

// An operand of a product, less its zero point.
struct Factor {
  View view;
  int32_t zero = 0;
};

// The weights are a constant [filters, height, width, channels of one group].
View convolve(Builder& builder, const Factor& image, const Factor& weights, const Window& window);

// Each input pixel adds its products to the window that a convolution with `rows` and `columns` would read it from. The
// weights are as above, and the result is [batch, height, width, filters].
struct Spread {
  ir::WindowAxis rows;  // `pad_before` is cut from the result's start; a negative one adds to it.
  ir::WindowAxis columns;
  int64_t height = 1;
  int64_t width = 1;
};

// `finish` takes sums whose last axis is the filters, and works element by element. It runs before they are shuffled
// into place, so that it fuses with the convolution and fewer bytes move.
View convolve_transposed(Builder& builder, const Factor& image, const Factor& weights, const Spread& spread,
                         const std::function<View(const View&)>& finish);

// [..., rows, depth] by [..., depth, columns], or by [..., columns, depth] if `transposed`. Leading axes broadcast.
// Beyond the cores' types, both may be i16.
View multiply_matrices(Builder& builder, const Factor& left, const Factor& right, bool transposed = false);

// A minimum or a maximum keeps the input's type, here and in `reduce`.
View pool(Builder& builder, const View& image, const Window& window, ir::Reducer reducer);

// An i32 constant that broadcasts to the pool's results: how many taps of each window lie inside the image.
View count_taps(Builder& builder, const Shape& image, const Window& window);

// The axes, which may repeat or be negative, are left with an extent of 1.
View reduce(Builder& builder, const View& input, std::span<const int64_t> axes, ir::Reducer reducer);

// The index of the least or the greatest element along an axis, which is left with an extent of 1.
struct Search {
  ir::Reducer reducer = ir::Reducer::Maximum;
  bool takes_last = false;  // Among equals.
  ElementType index_type = ElementType::I32;
};

View find_extreme(Builder& builder, const View& input, int64_t axis, const Search& search);

}  // namespace npu::lower
