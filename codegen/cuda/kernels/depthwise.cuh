// A convolution in which each filter reads one channel. It has no depth for the tensor cores, so it uses the
// dot-product instruction across four neighbouring taps.
//
// A thread computes a strip of pixels, one above another, for a few neighbouring filters. The windows of a strip
// overlap, so each line of input is loaded and transposed once, and then serves every pixel whose window holds it.
// Zero points are folded as in patches.cuh.
#pragma once

#include "codegen/cuda/kernels/team.cuh"
#include "codegen/cuda/kernels/window.cuh"

namespace npu::cuda {

// Enough for a strip of 7 x 7 windows. Unrolled, the choice of the pixels that read each line costs nothing.
inline constexpr U32 kMostUnrolledWords = 32;

struct Zeros {
  I32 input;
  I32 weights;
};

// Adds four taps, from word `tap_word` of input line `line`, to each pixel that reads them.
template <DepthwiseShape kShape, typename Input, U32 kHeight, U32 kWidth>
NPU_DEVICE void add_taps(const Input* input, const Place& corner, const I8* weights, Zeros zeros, U32 line,
                         U32 tap_word, I32 (&sums)[kHeight][kWidth]) {
  constexpr DepthwiseShape shape = kShape;
  Packed<Input, kWidth> taps[kWordTaps] = {};
#pragma unroll
  for (U32 i = 0; i < kWordTaps; ++i) {
    const U32 tap = tap_word * kWordTaps + i;
    if (tap >= shape.window.columns.taps) continue;
    taps[i] = load_padded<kWidth>(input, shape.window, corner + step_to(shape.window, line, tap, 0), zeros.input);
  }

#pragma unroll
  for (U32 pixel = 0; pixel < kHeight; ++pixel) {
    const U32 row_tap = line - pixel * shape.window.rows.stride;
    if (row_tap >= shape.window.rows.taps) continue;
    const auto filters = load_packed<kWidth * kWordTaps>(weights + (row_tap * shape.tap_words() + tap_word) *
                                                                       shape.filters() * kWordTaps);
#pragma unroll
    for (U32 i = 0; i < kWidth; ++i) {
      const U32 inputs = transpose(taps, i);
      const I32 excess = shape.has_weight_zero ? zeros.weights * dot_add(Input(), inputs, kOnePerByte, 0) : 0;
      sums[pixel][i] = scalar::subtract(dot_add(Input(), inputs, filters.words[i], sums[pixel][i]), excess);
    }
  }
}

// `weights` is [row tap][word of column taps][filter][tap].
template <DepthwiseShape kShape, typename Input, typename Epilogue>
NPU_DEVICE void depthwise(Work work, const Input* input, const I8* weights, const I32* offsets, I32 input_zero,
                          I32 weight_zero, const Epilogue& finish) {
  constexpr DepthwiseShape shape = kShape;
  constexpr Window window = shape.window;
  constexpr U32 words = ((shape.height - 1) * window.rows.stride + window.rows.taps) * shape.tap_words();
  constexpr U32 words_in_flight = words <= kMostUnrolledWords ? words : 1;

  const Team thread = find_team<1>(work, shape.filters() / shape.width);
  if (thread.row >= work.samples * shape.strips()) return;
  const U32 filter = thread.column * shape.width;
  const U32 x = thread.row % window.columns.output;
  const U32 strip = thread.row / window.columns.output;
  const U32 image = strip / shape.image_strips();
  // The last strip is moved up to fit, and so overlaps the one before.
  const U32 first_y = strip % shape.image_strips() * shape.height;
  const U32 y = at_most_last(first_y, window.rows.output - shape.height + 1);
  const Place corner = corner_of(window, image, y, x) + step_to(window, 0, filter / shape.multiplier);

  I32 sums[shape.height][shape.width];
  const auto offset = load_packed<shape.width>(offsets + filter);
#pragma unroll
  for (U32 i = 0; i < shape.height * shape.width; ++i) sums[i / shape.width][i % shape.width] = offset[i % shape.width];

#pragma unroll words_in_flight
  for (U32 word = 0; word < words; ++word) {
    add_taps<kShape>(input, corner, weights + filter * kWordTaps, {input_zero, weight_zero}, word / shape.tap_words(),
                     word % shape.tap_words(), sums);
  }

#pragma unroll
  for (U32 pixel = 0; pixel < shape.height; ++pixel) {
    const U32 row = (image * window.rows.output + y + pixel) * window.columns.output + x;
    finish(row, filter, sums[pixel], window.rows.output % shape.height == 0 || y + pixel >= first_y);
  }
}

}  // namespace npu::cuda
