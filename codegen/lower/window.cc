#include "codegen/lower/window.h"

#include <algorithm>

#include "codegen/ir/verify.h"
#include "codegen/lower/shapes.h"
#include "support/base/diagnostic.h"

namespace npu::lower {
namespace {

int64_t count_positions(const PaddedAxis& axis, int64_t extent) {
  ir::verify(axis.slide);
  const int64_t padded = axis.slide.pad_before + extent + axis.pad_after;
  if (axis.slide.reach() > padded)
    fail("its window spans {} elements, but there are only {}", axis.slide.reach(), padded);
  return (padded - axis.slide.reach()) / axis.slide.stride + 1;
}

}  // namespace

PaddedAxis pad_same(ir::WindowAxis slide, int64_t extent) {
  ir::verify(slide);
  const int64_t last_start = (ceil_div(extent, slide.stride) - 1) * slide.stride;
  const int64_t padding = std::max<int64_t>(last_start + slide.reach() - extent, 0);
  slide.pad_before = padding / 2;
  return {slide, padding - slide.pad_before};
}

Shape slide_over(const Shape& image, const Window& window) {
  expect_image(image);
  return {image[0], count_positions(window.rows, image[1]), count_positions(window.columns, image[2]), image[3]};
}

}  // namespace npu::lower
