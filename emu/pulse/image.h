// An image with a window that slides over it, as convolution and pooling read it. Only the pixels under some tap count
// as read: those that a stride skips may be unwritten, or on their way in.
#pragma once

#include "emu/pulse/units.h"

namespace npu::pulse {

// The rows, or the columns.
struct Axis {
  int64_t size = 0;
  int64_t byte_stride = 0;
  int64_t taps = 1;
  int64_t dilation = 1;
  int64_t outputs = 1;
  int64_t stride = 1;
  int64_t padding = 0;  // Before the image.

  // Outside the image if the tap falls on padding.
  int64_t position(int64_t output, int64_t tap) const { return output * stride + tap * dilation - padding; }
  bool holds(int64_t position) const { return 0 <= position && position < size; }
};

class Image {
 public:
  Image(Machine& m, isa::SpaceSet spaces, int64_t element_bytes, const auto& op)
      : rows_{op.height, op.row_stride, op.kernel, op.dilation, op.out_height, op.stride, op.pad},
        columns_{op.width, op.pixel_stride, op.kernel_w, op.dilation_w, op.out_width, op.stride_w, op.pad_left} {
    read(m, {spaces, op.src, {op.channels * element_bytes}, element_bytes});
  }

  // Calls `visit(tap, channels)` for each tap of one output pixel that does not fall on padding. Both pixels and taps
  // count in row-major order.
  void for_each_tap(int64_t pixel, const auto& visit) const {
    const int64_t out_y = pixel / columns_.outputs;
    const int64_t out_x = pixel % columns_.outputs;
    for (int64_t tap_y = 0; tap_y < rows_.taps; ++tap_y) {
      const int64_t y = rows_.position(out_y, tap_y);
      if (!rows_.holds(y)) continue;
      for (int64_t tap_x = 0; tap_x < columns_.taps; ++tap_x) {
        const int64_t x = columns_.position(out_x, tap_x);
        if (columns_.holds(x)) visit(tap_y * columns_.taps + tap_x, first_read_ + (offset_of(y, x) - first_offset_));
      }
    }
  }

  // The same for several pixels at once: fills [pixels][taps] with where the channels are, or null for padding.
  void locate_taps(int64_t first_pixel, int64_t pixels, const uint8_t** starts) const;

 private:
  int64_t offset_of(int64_t y, int64_t x) const { return y * rows_.byte_stride + x * columns_.byte_stride; }
  void read(Machine& m, const Request& first_pixel);

  Axis rows_;
  Axis columns_;
  const uint8_t* first_read_ = nullptr;
  int64_t first_offset_ = 0;
};

}  // namespace npu::pulse
