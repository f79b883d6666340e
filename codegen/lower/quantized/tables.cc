#include "codegen/lower/quantized/tables.h"

#include <algorithm>
#include <cmath>

#include "codegen/lower/quantized/fixed_point.h"
#include "codegen/lower/real.h"
#include "support/arithmetic/sigmoid.h"

namespace npu::lower::quantized {
namespace {

constexpr int kCurveFractionBits = 7;
constexpr int kCurveSegments = 1 << (16 - kCurveFractionBits);

// With the factor cut to 15 bits, so that the product fits in 32.
Term multiply_by(Term x, double factor) {
  int shift = 0;
  for (; factor <= INT16_MAX / 2.0 && shift < 31; ++shift) factor *= 2;
  auto multiplier = static_cast<int32_t>(std::min<double>(factor, UINT16_MAX));
  for (; shift > 0 && multiplier % 2 == 0; --shift) multiplier /= 2;
  return shift == 0 ? x * multiplier : (x * multiplier + (1 << (shift - 1))) >> shift;
}

}  // namespace

// Each sample is moved by half of the error in the middle of its segment.
Curve::Curve(Builder& builder, const std::function<float(float)>& function, Quantization input, float result_scale) {
  const float first = input.scale * static_cast<float>(INT16_MIN - input.zero_point);
  const float last = input.scale * static_cast<float>(INT16_MAX - input.zero_point);
  const float step = (last - first) / kCurveSegments;
  const float per_unit = 65536 / (result_scale * INT16_MAX - result_scale * INT16_MIN);
  const auto start_of = [&](int segment) { return first + static_cast<float>(segment) * step; };

  std::vector<int64_t> samples;
  for (int segment = 0; segment < kCurveSegments; ++segment) {
    const float start = std::round(function(start_of(segment)) * per_unit);
    const float middle = std::round(function(start_of(segment) + step / 2) * per_unit);
    const float on_line = std::round((function(start_of(segment + 1)) * per_unit + start) / 2);
    const float error = on_line - middle;
    samples.push_back(scalar::f32::to_i32(std::isfinite(error) ? start - std::round(error / 2) : start));
  }
  samples.push_back(scalar::f32::to_i32(std::round(function(last) * per_unit)));
  samples_ = builder.constant("samples", {ElementType::I16, {kCurveSegments + 1}}, samples);
}

Term Curve::operator()(Term x) const {
  const Term whole = x >> kCurveFractionBits;
  const Term fraction = x - (whole << kCurveFractionBits);
  const Term start = look_up(samples_, whole + kCurveSegments / 2);
  const Term rise = look_up(samples_, whole + (kCurveSegments / 2 + 1)) - start;
  return start + ((rise * fraction + (1 << (kCurveFractionBits - 1))) >> kCurveFractionBits);
}

// Both are odd about their value at zero, so the tables hold what they add to that for x >= 0. They end in a level
// segment, where all larger positions land. As tanh(x) = 2 logistic(2 x) - 1, it only goes through them twice as fast.
Sigmoid::Sigmoid(Builder& builder, Kind kind) : kind_(kind), fraction_bits_(kind == Kind::Logistic ? 9 : 8) {
  std::vector<int64_t> heights;
  std::vector<int64_t> slopes;
  int64_t height = 0;
  for (int position = 1; position <= kSigmoidSegments; ++position) {
    heights.push_back(height << fraction_bits_);
    height += slopes.emplace_back(sigmoid_entry(position) - 32768 - height);
  }
  heights.push_back((kind == Kind::Logistic ? 32766 : 32767) << fraction_bits_);
  slopes.push_back(0);
  heights_ = builder.constant("heights", {ElementType::I32, {kSigmoidSegments + 1}}, heights);
  slopes_ = builder.constant("slopes", {ElementType::I16, {kSigmoidSegments + 1}}, slopes);
}

Term Sigmoid::operator()(Term x, double input_scale) const {
  const Term position = multiply_by(x, input_scale * 24 * 512);
  const Term distance = abs(position);
  const Term segment = distance >> fraction_bits_;
  const Term fraction = distance - (segment << fraction_bits_);
  const Term rise = look_up(slopes_, segment) * fraction;
  const Term height = look_up(heights_, segment) + rise;
  const Term negated = -height;
  const Term signed_height = select(less(position, 0), negated, height);
  return kind_ == Kind::Tanh ? shift_right_rounding(signed_height, 8) : shift_right_rounding(signed_height, 10) + 16384;
}

}  // namespace npu::lower::quantized
