// Holds a model that Vela has compiled to the original, and finds the original's operator at which they part.
#pragma once

#include "runtime/check/check.h"
#include "runtime/ethos_u/vela_runner.h"

namespace npu::runtime {

// It is an `Error` if the two models do not have the same inputs and outputs.
Verdict judge_against(const Case& original, const Checker& checker, VelaRunner& compiled, const RunOptions& options);

}  // namespace npu::runtime
