// The attributes that convolutions and pools share.
#pragma once

#include "codegen/import/onnx/node.h"
#include "codegen/lower/window.h"

namespace npu::onnx {

// For each axis of `kernel`, with the explicit padding alone.
std::vector<lower::PaddedAxis> read_explicit_window(const Node& node, const Shape& kernel);

// For each of the first input's axes after the channels, with the padding that `auto_pad` may ask for.
std::vector<lower::PaddedAxis> read_window(const Node& node, const Shape& kernel);

// One number for each of `count` axes, each from 0 to the limit on a window.
Shape read_per_axis(const Node& node, std::string_view attribute, size_t count, int64_t otherwise);

std::string_view read_auto_pad(const Node& node);

}  // namespace npu::onnx
