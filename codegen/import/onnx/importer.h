// Lowers an ONNX model to the IR.
#pragma once

#include "codegen/import/draft.h"

namespace npu::onnx {

// The format has no signature. This goes by the name, or by the field that exporters write first.
bool is_model(ByteSpan bytes, std::string_view path);

// External data is looked for beside `path`.
Draft import(ByteSpan bytes, const std::string& path, const ImportOptions& options);

std::vector<SupportedOperator> supported_operators();

}  // namespace npu::onnx
