// What each target would run on, on this machine.
#pragma once

#include <string>

#include "runtime/host/runner.h"

namespace npu::runtime {

// A line for each target: its device, or why it cannot run.
std::string survey_targets(const RunOptions& options);

}  // namespace npu::runtime
