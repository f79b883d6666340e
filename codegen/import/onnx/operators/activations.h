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

// Each is within 10^-6 of the true value, relative to it.
lower::Term log(lower::Term x);
lower::Term log_of_one_plus(lower::Term x);

}  // namespace npu::onnx
