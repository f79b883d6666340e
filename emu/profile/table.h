// A program's layers as a table of text: their cycles, their traffic and what holds each back.
#pragma once

#include <optional>
#include <string>

#include "support/executable/executable.h"

namespace npu::emu {

// Runs one sample of zeros, so it is for compiled models, whose time does not depend on their data.
std::string to_layer_table(Executable executable, std::optional<double> clock_hertz);

}  // namespace npu::emu
