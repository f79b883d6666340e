// Reads TFLite models.
#pragma once

#include "codegen/import/draft.h"

namespace npu::tflite {

// `file` starts on an 8-byte boundary.
Draft import(ByteSpan file, const ImportOptions& options);

// Whether the operator is one that Arm's compiler, Vela, has put in place of others.
bool is_ethos_u_program(const Gap& gap);

// By name.
std::vector<SupportedOperator> supported_operators();

}  // namespace npu::tflite
