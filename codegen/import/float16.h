// Both formats may store weights as IEEE 754 floats of 16 bits.
#pragma once

#include <bit>
#include <cstdint>

namespace npu {

// Set in a float's fields, the magnitude is too small by the difference of the two exponents' biases.
inline float from_float16(uint16_t half) {
  const uint32_t sign = (half & 0x8000U) << 16;
  const uint32_t magnitude = (half & 0x7fffU) << 13;
  const bool is_finite = (half & 0x7c00) != 0x7c00;
  return is_finite ? std::bit_cast<float>(sign | magnitude) * 0x1p112F
                   : std::bit_cast<float>(sign | 0x7f800000U | magnitude);
}

}  // namespace npu
