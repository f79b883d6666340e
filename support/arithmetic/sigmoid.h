// The table from which both TFLite and Ethos-U interpolate their 16-bit logistic function and hyperbolic tangent.
#pragma once

#include <cmath>
#include <cstdint>

namespace npu {

constexpr int kSigmoidSegments = 255;

// logistic(position / 24) in units of 2^-16, raised by half of the distance between the curve and its chords there.
inline int64_t sigmoid_entry(int position) {
  if (position == kSigmoidSegments) return UINT16_MAX;
  const auto height = [](int at) { return 65536 / (1 + std::exp(-at / 24.0)); };
  const double bend = 2 * height(position) - height(position - 1) - height(position + 1);
  return std::llround(height(position) + bend / 16);
}

}  // namespace npu
