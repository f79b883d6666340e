// A depthwise convolution does so little with each element that staging it, or loading it once for each tap, would
// take longer than the arithmetic. Here a tile is one vector of channels in neighbouring pixels, which share loads:
//
//   input     a b c d e
//   sum 0     a b c
//   sum 1       b c d
//   sum 2         c d e
//
// The window has `kTaps` columns, and moves `kStride` of them at a time.
#if defined(NPU_HIGHWAY_DEPTHWISE_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef NPU_HIGHWAY_DEPTHWISE_INL_H
#undef NPU_HIGHWAY_DEPTHWISE_INL_H
#else
#define NPU_HIGHWAY_DEPTHWISE_INL_H
#endif

#include <cstdint>

#include <hwy/highway.h>

#include "codegen/highway/kernels/expression-inl.h"

HWY_BEFORE_NAMESPACE();
namespace npu::simd::HWY_NAMESPACE {

// The input pixels of one row that a tile reads. Only the outermost `kEdge` on each side can be padding.
template <typename T, int kTaps, int kStride, int kPixels>
class Span {
 public:
  static constexpr int kLength = (kPixels - 1) * kStride + kTaps;

  HWY_INLINE Span(const highway::Depthwise& plan, int64_t first_pixel, const T* padding)
      : first_(first_pixel * kStride - plan.pad_left),
        columns_(plan.input_columns),
        channels_(plan.channels),
        padding_(padding) {}

  HWY_INLINE const T* at(const T* row, int i) const {
    const bool is_padding = (i < kEdge || i >= kLength - kEdge) && static_cast<uint64_t>(first_ + i) >= columns_;
    return is_padding ? padding_ : row + (first_ + i) * channels_;
  }

 private:
  static constexpr int kEdge = kTaps / 2;

  int64_t first_;
  uint64_t columns_;
  int64_t channels_;
  const T* padding_;
};

// The rows of one image, with padding above and below.
template <typename T>
struct PaddedImage {
  const T* first;
  uint64_t rows;
  int64_t pitch;
  const T* padding;

  HWY_INLINE PaddedImage(const Task& task, const highway::Depthwise& plan, int64_t image)
      : first(task.at<T>(plan.input) + image * plan.input_rows * plan.input_columns * plan.channels),
        rows(plan.input_rows),
        pitch(plan.input_columns * plan.channels),
        padding(task.at<T>(plan.padding)) {}

  HWY_INLINE const T* operator[](int64_t row) const {
    return static_cast<uint64_t>(row) < rows ? first + row * pitch : padding;
  }
};

// Calls `visit(image, rows, span, frame)` for each column of tiles that this part makes, `band_rows` tall at most.
template <typename T, int kTaps, int kStride, int kPixels, typename Visit>
HWY_INLINE void for_each_strip(const Task& task, const highway::Depthwise& plan, int64_t band_rows,
                               const Visit& visit) {
  const auto [images, rows] = task.share(plan.batch, plan.output_rows);
  for (int64_t index = images.begin; index < images.end; ++index) {
    const PaddedImage<T> image(task, plan, index);
    for (int64_t row = rows.begin; row < rows.end; row += band_rows) {
      for (int64_t next = 0; next < plan.output_columns; next += kPixels) {
        const int64_t pixel = HWY_MIN(next, plan.output_columns - kPixels);  // The last tile overlaps another.
        const Span<T, kTaps, kStride, kPixels> span(plan, pixel, image.padding);
        const int64_t first = (index * plan.output_rows + row) * plan.output_columns + pixel;
        for (int64_t channel = 0; channel < plan.channels; channel += lanes()) {
          visit(image, Range{row, HWY_MIN(row + band_rows, rows.end)}, span,
                Frame{first, channel, plan.channels, plan.channels - channel});
        }
      }
    }
  }
}

// Weights come in groups of 16 channels, each with `quads` of them for a channel.
template <typename Quad>
HWY_INLINE const Quad* channel_weights(const Quad* all, int64_t channel, int64_t quads) {
  return all + (channel & -highway::kColumnGroup) * quads + (channel & (highway::kColumnGroup - 1));
}

template <int kTaps, int kStride, int kPixels>
HWY_INLINE void add_row(Tile<kPixels, 1, Floats>& tile, const Span<float, kTaps, kStride, kPixels>& span,
                        const float* row, const float* weights) {
  HWY_UNROLL(32)
  for (int i = 0; i < Span<float, kTaps, kStride, kPixels>::kLength; ++i) {
    const Floats values = load(span.at(row, i));
    HWY_UNROLL(8)
    for (int tap = 0; tap < kTaps; ++tap) {
      const int pixel = (i - tap) / kStride;
      if (i < tap || (i - tap) % kStride != 0 || pixel >= kPixels) continue;
      tile(pixel) = multiply_add(values, load(weights + tap * highway::kColumnGroup), tile(pixel));
    }
  }
}

template <int kTaps, int kStride, int kPixels, typename Expression>
void slide_floats(const Task& task) {
  const auto plan = task.plan<highway::Depthwise>();
  const Expression expression = {task};
  const float* const all_weights = task.at<float>(plan.weights);
  const auto make_tile = [&](const PaddedImage<float>& image, Range rows, const auto& span, Frame frame) HWY_ATTR {
    const float* weights = channel_weights(all_weights, frame.column, plan.row_taps * kTaps);
    const int64_t top = rows.begin * plan.row_stride - plan.pad_above;
    with_tile<kPixels, 1, Floats>([&](auto& tile) NPU_INLINE_LAMBDA {
      fill(tile, 0.0F);
      for (int64_t tap = 0; tap < plan.row_taps; ++tap, weights += kTaps * highway::kColumnGroup) {
        add_row(tile, span, image[top + tap * plan.row_dilation] + frame.column, weights);
      }
      finish(tile, expression, frame);
    });
  };
  for_each_strip<float, kTaps, kStride, kPixels>(task, plan, 1, make_tile);
}

// Bytes go down the image, and each input column keeps its latest four rows in the quads of a register. A new row takes
// the place of the oldest, by one masked shuffle, and the weights turn to follow it.
//
//   rows  0 1 2 -    weights  a b c -
//         0 1 2 3             - a b c
//         4 1 2 3             c - a b
template <int kLength, typename RowSpan>
HWY_INLINE void push_row(Tile<kLength, 1, ByteVector>& rings, Vector& oldest, const RowSpan& span, const uint8_t* row) {
  const ByteVector to_quads = hn::ShiftRight<2>(hn::Iota(Uint8s(), 0));
  const auto is_replaced = hn::MaskFromVec(hn::BitCast(Uint8s(), oldest));
  unrolled<kLength>([&](int i) NPU_INLINE_LAMBDA {
    const ByteVector bytes = hn::TableLookupBytes(hn::LoadDup128(Uint8s(), span.at(row, i)), to_quads);
    rings(i) = hn::IfThenElse(is_replaced, bytes, rings(i));
  });
  oldest = hn::RotateLeft<8>(oldest);
}

// Adds one quad of each column's taps to the tile, and turns those weights for the next row of results.
template <int kPixels, int kQuads, int kTaps>
HWY_INLINE void multiply_rings(Tile<kPixels, 1>& tile, Tile<kPixels + kTaps - 1, 1, ByteVector>& rings,
                               Tile<kQuads, kTaps>& weights, int quad) {
  unrolled<kTaps>([&](int tap) NPU_INLINE_LAMBDA {
    const auto bytes = hn::BitCast(hn::RebindToSigned<Uint8s>(), weights(quad, tap));
    unrolled<kPixels>([&](int pixel) NPU_INLINE_LAMBDA {
      tile(pixel) = hn::SumOfMulQuadAccumulate(Int32s(), rings(pixel + tap), bytes, tile(pixel));
    });
    weights(quad, tap) = hn::RotateLeft<8>(weights(quad, tap));
  });
}

// The window is 3 or 5 on a side, and both strides are 1. With longer ones, staging is as quick.
template <int kTaps, int kPixels, typename Expression>
void slide_bytes(const Task& task) {
  constexpr int kQuads = (kTaps + 3) / 4;
  constexpr int kLength = kPixels + kTaps - 1;
  constexpr int64_t kBandRows = 16;  // The lines that a strip touches should last until the next channels need them.
  const auto plan = task.plan<highway::Depthwise>();
  const Expression expression = {task};
  const int32_t* const all_weights = task.at<int32_t>(plan.weights);
  const int32_t* const biases = task.at(plan.biases);
  const auto make_strip = [&](const PaddedImage<uint8_t>& image, Range rows, const auto& span, Frame frame) HWY_ATTR {
    const int32_t* const packed = channel_weights(all_weights, frame.column, kQuads * kTaps);
    const Vector bias = load(biases + frame.column);
    const auto go_down = [&](auto& weights, auto& rings) NPU_INLINE_LAMBDA {
      unrolled<kQuads * kTaps>(
          [&](int i) NPU_INLINE_LAMBDA { weights(i / kTaps, i % kTaps) = load(packed + i * highway::kColumnGroup); });
      unrolled<kLength>([&](int i) NPU_INLINE_LAMBDA { rings(i) = hn::Zero(Uint8s()); });
      Vector oldest = splat(0xff);
      int64_t y = rows.begin - plan.pad_above;
      HWY_UNROLL(1)
      for (int i = 0; i < kTaps - 1; ++i) push_row(rings, oldest, span, image[y++] + frame.column);
      for (int64_t row = rows.begin; row < rows.end; ++row, frame.row += plan.output_columns) {
        with_tile<kPixels, 1>([&](auto& tile) NPU_INLINE_LAMBDA {
          unrolled<kPixels>([&](int pixel) NPU_INLINE_LAMBDA { tile(pixel) = bias; });
          if constexpr (kQuads == 2) multiply_rings(tile, rings, weights, 0);
          push_row(rings, oldest, span, image[y++] + frame.column);
          multiply_rings(tile, rings, weights, kQuads - 1);
          finish(tile, expression, frame);
        });
      }
    };
    with_tile<kQuads, kTaps>([&](auto& weights) NPU_INLINE_LAMBDA {
      with_tile<kLength, 1, ByteVector>([&](auto& rings) NPU_INLINE_LAMBDA { go_down(weights, rings); });
    });
  };
  for_each_strip<uint8_t, kTaps, 1, kPixels>(task, plan, kBandRows, make_strip);
}

}  // namespace npu::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
