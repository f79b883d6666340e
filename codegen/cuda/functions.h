// Writes each step as a device function, and finds the steps that can share one.
#pragma once

#include <span>

#include "codegen/cuda/step.h"

namespace npu::cuda {

struct Functions {
  struct Function {
    std::string name;
    std::string source;
    std::vector<const Step*> callers;
  };

  std::vector<Function> all;
  std::vector<size_t> of_step;  // Indices into `all`.
};

Functions write_functions(std::span<const Step> steps);

// "const I8* input". The `qualifier` is for a pointer, and ends in a blank.
std::string declare(const Parameter& parameter, std::string_view qualifier = "");

std::string in_namespace(std::string_view source);

}  // namespace npu::cuda
