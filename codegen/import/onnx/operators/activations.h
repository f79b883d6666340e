// Functions of one float, by their names in ONNX. They are operators, and also what a recurrent layer's gates apply.
#pragma once

#include <optional>
#include <string_view>

#include "codegen/lower/term.h"

namespace npu::onnx {

struct Activation {
  std::string_view kind;
  lower::Term (*apply)(lower::Term x, float alpha, float beta);
  std::optional<float> alpha;  // The defaults of the parameters that it has.
  std::optional<float> beta;
};

const Activation& find_activation(std::string_view kind);  // In any letter case. An unknown one is `Unsupported`.

}  // namespace npu::onnx
