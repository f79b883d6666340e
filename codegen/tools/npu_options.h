// The options that steer the NPU back end, the same in each tool that compiles a model.
#pragma once

#include "codegen/npu/options.h"

namespace npu {

backend::Options chosen_npu_options();

// Those that were given, each as `--name=value`.
std::vector<std::string> given_npu_options();

}  // namespace npu
