// Reads a hand-written NPU program in whichever form its author has it.
#pragma once

#include <string>

#include "runtime/host/runner.h"
#include "support/base/diagnostic.h"
#include "support/executable/executable.h"

namespace npu::runtime {

// An executable is taken as it is. Source (.s) is assembled for the options' CPU with a line table, and it or an object
// (.o) is linked alone. Warnings go to `diagnostics`.
Executable read_program(const std::string& path, const RunOptions& options, Diagnostics& diagnostics);

}  // namespace npu::runtime
