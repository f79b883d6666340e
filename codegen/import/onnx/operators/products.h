// Convolutions and matrix products. If both factors are quantized, the result is integer sums with a scaling.
#pragma once

#include "codegen/import/onnx/node.h"

namespace npu::onnx {

// Of a node that is like Conv or ConvTranspose, without its bias. Each filter's weights may be multiplied by a factor.
Value convolve(Node& node, const std::optional<View>& factors = std::nullopt);

// One number for each channel, to broadcast against the image.
Value per_channel(Builder& builder, const Value& numbers, const Value& image);

// As NumPy's matmul.
Value multiply_matrices(Builder& builder, const Value& left, const Value& right);

// Of a node that is like Gemm, without alpha and the addend.
Value multiply_as_gemm(Node& node);

}  // namespace npu::onnx
