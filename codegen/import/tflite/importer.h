// Reads TFLite models.
#pragma once

#include "codegen/import/draft.h"

namespace npu::tflite {

// `file` starts on an 8-byte boundary.
Draft import(ByteSpan file, const ImportOptions& options);

// By name.
std::vector<SupportedOperator> supported_operators();

}  // namespace npu::tflite
