// TFLite's quantized operators, each written once in terms of the IR.
//
// The arithmetic is that of TFLite Micro's reference kernels, to the last bit, and LiteRT's where TFLite Micro has no
// kernel. Inputs are of 8 or 16 bits unless noted, and pairs of them broadcast against each other.
#pragma once

#include <optional>
#include <vector>

#include "codegen/lower/quantized/scaling.h"
#include "codegen/lower/window.h"

namespace npu::lower::quantized {

// What follows a convolution or a matrix product, whose sums have the filters as their last axis.
struct SumScaling {
  std::vector<double> factors;  // One for each filter, or one for all.
  std::optional<View> bias;
  bool narrows = false;      // Sums of 64 bits are taken as 32.
  bool rounds_once = false;  // As LiteRT's fully connected layers do.
};

View scale_sums(Builder& builder, const View& sums, const SumScaling& scaling, const Result& result);

// The input and the result share their quantization. An average leaves padding out of its count.
View average_pool(Builder& builder, const Input& image, const Window& window, const Result& result);
View max_pool(Builder& builder, const Input& image, const Window& window, const Result& result);

// The axes are left with an extent of 1.
View sum(Builder& builder, const Input& input, std::span<const int64_t> axes, const Result& result);
View mean(Builder& builder, const Input& input, std::span<const int64_t> axes, const Result& result);

// These three work along the last axis. A softmax of 8-bit values spreads [0, 1) over its whole type, of 8 or 16 bits.
View softmax(Builder& builder, const Input& input, float beta, const Result& result);
View log_softmax(Builder& builder, const Input& input, const Result& result);   // Of i8, to [-16, 0].
View l2_normalize(Builder& builder, const Input& input, const Result& result);  // Of 8 bits, to a scale of 1/128.

View add(Builder& builder, const Input& a, const Input& b, const Result& result);
View subtract(Builder& builder, const Input& a, const Input& b, const Result& result);
View multiply(Builder& builder, const Input& a, const Input& b, const Result& result);
View divide(Builder& builder, const Input& a, const Input& b, const Result& result);
View squared_difference(Builder& builder, const Input& a, const Input& b, const Result& result);
View prelu(Builder& builder, const Input& input, const Input& slopes, const Result& result);

// A number in i32 that orders as the real one does, whatever its scale.
Term comparable(Term x, const Input& input);

View quantize(Builder& builder, const View& floats, const Result& result);
View requantize(Builder& builder, const Input& input, const Result& result);  // Also of 32 bits, and for a ReLU.
View dequantize(Builder& builder, const Input& input);

View leaky_relu(Builder& builder, const Input& input, float slope, const Result& result);
View abs(Builder& builder, const Input& input, const Result& result);
View logistic(Builder& builder, const Input& input, const Result& result);
View tanh(Builder& builder, const Input& input, const Result& result);
View hard_swish(Builder& builder, const Input& input, const Result& result);

// Below zero, these give zero, the least value and the greatest value.
View sqrt(Builder& builder, const Input& input, const Result& result);
View log(Builder& builder, const Input& input, const Result& result);
View rsqrt(Builder& builder, const Input& input, const Result& result);

// Any function of a real number, by a table. One for 16 bits is interpolated.
View approximate(Builder& builder, const Input& input, const std::function<float(float)>& function,
                 const Result& result);

}  // namespace npu::lower::quantized
