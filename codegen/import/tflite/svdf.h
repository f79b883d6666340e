// The streaming layer of keyword spotters, of floats or quantized.
#pragma once

#include "codegen/import/tflite/call.h"

namespace npu::tflite {

View svdf(const Call& call);

}  // namespace npu::tflite
