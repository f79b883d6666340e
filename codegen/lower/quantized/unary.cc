// Element-wise operators on one tensor. With 8 bits, all but the plainest are a table of their 256 results.
#include <algorithm>
#include <cmath>
#include <numeric>

#include "codegen/lower/quantized/fixed_point.h"
#include "codegen/lower/quantized/operators.h"
#include "codegen/lower/quantized/tables.h"
#include "codegen/lower/real.h"
#include "support/base/diagnostic.h"

namespace npu::lower::quantized {
namespace {

bool has_16_bits(const Builder& builder, const Input& input) { return builder.type(input.view) == ElementType::I16; }

// Each value that an 8-bit input can hold, less its zero point.
std::vector<int64_t> all_values(const Builder& builder, const Input& input) {
  std::vector<int64_t> values(256);
  std::iota(values.begin(), values.end(), value_range(builder.type(input.view)).min - input.quantization.zero_point);
  return values;
}

View look_up_each(Builder& builder, const Input& input, const View& table) {
  const int64_t first = value_range(builder.type(input.view)).min;
  const auto formula = [&](Term x) { return look_up(table, first == 0 ? x : x - first); };
  return builder.map("looked_up", builder.type(table), formula, input.view);
}

// Here and in `evaluate`, the function's argument and its value are both without their zero points.
View tabulate(Builder& builder, const Input& input, const std::function<int64_t(int32_t)>& function,
              const Result& result) {
  std::vector<int64_t> entries = all_values(builder, input);
  for (int64_t& entry : entries) entry = function(static_cast<int32_t>(entry)) + result.quantization.zero_point;
  return look_up_each(builder, input, builder.constant("table", {result.type, {256}}, entries));
}

View evaluate(Builder& builder, const Input& input, const std::function<Term(Term)>& function, const Result& result) {
  const auto formula = [&](Term x) { return finish(function(x), result); };
  if (has_16_bits(builder, input)) {
    return builder.map("mapped", result.type, [&](Term x) { return formula(centered(x, input)); }, input.view);
  }
  const View values = builder.constant("values", {ElementType::I32, {256}}, all_values(builder, input));
  return look_up_each(builder, input, builder.map("table", result.type, formula, values));
}

double ratio_of_scales(const Input& input, const Result& result) {
  return double{input.quantization.scale} / result.quantization.scale;
}

// `function` goes from a Q4 to a Q0, of which `bits` are kept. Past 15 in either direction, the result saturates.
View sigmoid_of_bytes(Builder& builder, const Input& input, int32_t (*function)(int32_t), int bits,
                      const Result& result) {
  const Multiplier to_argument = quantize_multiplier(std::min<double>(input.quantization.scale * 0x1p27, scalar::kMax));
  const double farthest = std::floor(std::ldexp(15, 27 - to_argument.shift));
  const auto entry = [&](int32_t x) {
    if (x != 0 && std::abs(x) >= farthest) return x < 0 ? -256 : 256;
    return shift_right_rounding(function(scalar::rescale(x, to_argument.significand, to_argument.shift)), 31 - bits);
  };
  return tabulate(builder, input, entry, result);
}

bool is_near_power_of_two(float scale, int exponent) { return std::abs(std::log2(scale) - exponent) < 1e-3; }

// A scale that is nearly one of those for which the table was made is taken as that.
View sigmoid_of_words(Builder& builder, const Input& input, Sigmoid::Kind kind, const Result& result) {
  if (!is_near_power_of_two(result.quantization.scale, -15) || result.quantization.zero_point != 0) {
    fail("its result has scale {} and zero point {}, not 1/32768 and 0", result.quantization.scale,
         result.quantization.zero_point);
  }
  float scale = input.quantization.scale;
  if (is_near_power_of_two(scale, -12)) scale = 0x1p-12F;
  if (is_near_power_of_two(scale, -11) && kind == Sigmoid::Kind::Tanh) scale = 0x1p-11F;
  const Sigmoid sigmoid(builder, kind);
  return evaluate(builder, input, [&](Term x) { return sigmoid(x, scale); }, result);
}

// For 16-bit numbers: x * significand * 2^-31, with the significand rounded to 16 bits too.
int32_t multiply_words(int32_t x, const Multiplier& multiplier) {
  const int32_t narrow = std::min(shift_right_rounding(multiplier.significand, 16), INT16_MAX);
  return multiply_high(x, narrow << 16);
}

int32_t shift_word(int32_t x, int count) {
  return count < 0 ? shift_right_rounding(x, -count)
                   : std::clamp(shift_left_saturating(x, count), INT16_MIN, INT16_MAX);
}

}  // namespace

View quantize(Builder& builder, const View& floats, const Result& result) {
  const auto [scale, zero_point] = result.quantization;
  const auto formula = [&](Term x) { return convert(round(x / scale) + zero_point, ir::Lane::I32); };
  return builder.map("quantized", result.type, formula, floats);
}

View requantize(Builder& builder, const Input& input, const Result& result) {
  const double factor = ratio_of_scales(input, result);
  const auto formula = [&](Term x) {
    const int64_t offset = int64_t{result.quantization.zero_point} - input.quantization.zero_point;
    if (factor == 1) return activate(offset == 0 ? x : x + offset, result);
    return finish(rescale(centered(x, input), factor), result);
  };
  return builder.map("scaled", result.type, formula, input.view);
}

View dequantize(Builder& builder, const Input& input) {
  const auto formula = [&](Term x) { return convert(centered(x, input), ir::Lane::F32) * input.quantization.scale; };
  return builder.map("dequantized", ElementType::F32, formula, input.view);
}

View leaky_relu(Builder& builder, const Input& input, float slope, const Result& result) {
  const auto function = [&](Term x) {
    const Term kept = rescale(x, ratio_of_scales(input, result));
    const Term leak = rescale(x, double{input.quantization.scale} * std::abs(slope) / result.quantization.scale);
    const Term below_zero = slope < 0 ? -leak : leak;
    return select(less(x, 0), below_zero, kept);
  };
  return evaluate(builder, input, function, result);
}

View abs(Builder& builder, const Input& input, const Result& result) {
  return evaluate(
      builder, input, [&](Term x) { return rescale(lower::abs(x), ratio_of_scales(input, result)); }, result);
}

View logistic(Builder& builder, const Input& input, const Result& result) {
  if (has_16_bits(builder, input)) return sigmoid_of_words(builder, input, Sigmoid::Kind::Logistic, result);
  if (result.quantization == Quantization{0x1p-8F, INT8_MIN})
    return sigmoid_of_bytes(builder, input, fixed_logistic, 8, result);
  return approximate(builder, input, [](float x) { return 1 / (1 + std::exp(-x)); }, result);
}

View tanh(Builder& builder, const Input& input, const Result& result) {
  if (has_16_bits(builder, input)) return sigmoid_of_words(builder, input, Sigmoid::Kind::Tanh, result);
  if (result.type == ElementType::I8 && result.quantization == Quantization{0x1p-7F, 0}) {
    return sigmoid_of_bytes(builder, input, fixed_tanh, 7, result);
  }
  return approximate(builder, input, [](float x) { return std::tanh(x); }, result);
}

// In 16 bits, x is scaled once for the result, and once so that [-3, 3] fills the word. Saturation then makes the gate.
View hard_swish(Builder& builder, const Input& input, const Result& result) {
  constexpr int kExtraBits = 7;
  const float fine_scale = input.quantization.scale / (1 << kExtraBits);
  if (has_16_bits(builder, input) || fine_scale >= result.quantization.scale) {
    return approximate(builder, input, [](float x) { return x * std::clamp(x + 3, 0.0F, 6.0F) / 6; }, result);
  }
  const Multiplier to_result = quantize_multiplier(fine_scale / result.quantization.scale);
  const Multiplier to_gate = quantize_multiplier(fine_scale / (3.0F / 32768));
  const int early_shift = std::max(to_gate.shift - 1, 0);
  const auto entry = [&](int32_t x) {
    const int32_t fine = x * (1 << kExtraBits);
    const int32_t ramp =
        shift_word(multiply_words(shift_word(fine, early_shift), to_gate), to_gate.shift - early_shift);
    const int32_t gate = (ramp - INT16_MIN) / 2;
    return shift_word(gate * multiply_words(fine, to_result) / 32768, to_result.shift);
  };
  return tabulate(builder, input, entry, result);
}

// LiteRT rounds this one downward.
View sqrt(Builder& builder, const Input& input, const Result& result) {
  const auto function = [&](Term x) {
    const Term root = lower::sqrt(convert(x, ir::Lane::F32) * input.quantization.scale);
    return convert(floor(minimum(root / result.quantization.scale, UINT16_MAX)), ir::Lane::I32);
  };
  return evaluate(builder, input, function, result);
}

View log(Builder& builder, const Input& input, const Result& result) {
  const auto [scale, zero_point] = result.quantization;
  const float least = static_cast<float>(value_range(result.type).min - zero_point) * scale;
  return approximate(builder, input, [&](float x) { return x <= 0 ? least : std::log(x); }, result);
}

View rsqrt(Builder& builder, const Input& input, const Result& result) {
  constexpr int kExtraBits = 20;
  const double factor = 1.0 / (std::sqrt(double{input.quantization.scale}) * result.quantization.scale);
  const auto function = [&](Term x) {
    const InverseRoot root = inverse_root(x);
    const Term fine = apply(ir::Opcode::Rescale, 1, root.significand, root.shift + kExtraBits);
    const Term scaled = rescale(fine, std::ldexp(factor, -kExtraBits));
    return select(less(0, x), scaled, INT16_MAX);
  };
  return evaluate(builder, input, function, result);
}

View approximate(Builder& builder, const Input& input, const std::function<float(float)>& function,
                 const Result& result) {
  if (has_16_bits(builder, input)) {
    const Curve curve(builder, function, input.quantization, result.quantization.scale);
    return builder.map("interpolated", result.type, [&](Term x) { return finish(curve(x), result); }, input.view);
  }
  const float per_unit = 1 / result.quantization.scale;
  const auto entry = [&](int32_t x) {
    return scalar::f32::to_i32(std::round(function(input.quantization.scale * static_cast<float>(x)) * per_unit));
  };
  return tabulate(builder, input, entry, result);
}

}  // namespace npu::lower::quantized
