// Bilinear resizing of the stored values of a quantized image.
#pragma once

#include "codegen/lower/resize.h"

namespace npu::lower::quantized {

constexpr int kBlendBits = 10;

// For i8 and i16. The fractions are whole multiples of 2^-kBlendBits.
View blend_signed(Builder& builder, const View& image, std::span<const Blend> rows, std::span<const Blend> columns);

View blend_unsigned(Builder& builder, const View& image, std::span<const Blend> rows, std::span<const Blend> columns);

}  // namespace npu::lower::quantized
