// Reads the image of a convolution or a pool. Only the pixels under some tap count as read: those that a stride skips
// may be unwritten, or on their way in.
#pragma once

#include "emu/kernels/image.h"
#include "emu/pulse/units.h"

namespace npu::pulse {

using emu::Axis;
using emu::Image;

// It is cropped to the first and last pixels that are read, so no more of it need lie in memory.
Image read_image(Machine& m, const Request& first_pixel, const Axis& rows, const Axis& columns);

Image read_image(Machine& m, isa::SpaceSet spaces, const auto& op) {
  return read_image(m, {spaces, op.src, {op.channels * size_of(op.type)}, size_of(op.type)},
                    {op.height, op.row_stride, op.out_height, op.kernel, op.dilation, op.stride, op.pad},
                    {op.width, op.pixel_stride, op.out_width, op.kernel_w, op.dilation_w, op.stride_w, op.pad_left});
}

}  // namespace npu::pulse
