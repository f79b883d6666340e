// The fused LSTM, of floats or quantized.
#pragma once

#include "codegen/import/tflite/call.h"

namespace npu::tflite {

View lstm(const Call& call);

}  // namespace npu::tflite
