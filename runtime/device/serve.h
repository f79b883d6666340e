// Gives a simulated board an NPU with no change to its simulator. The board's RAM is a file that both processes map,
// and the NPU's registers are a part of that RAM.
#pragma once

#include <span>
#include <string>

#include "support/executable/configuration.h"

namespace npu::firmware {

struct SharedRam {
  std::string path;
  uint64_t address = 0;  // On the board, as `registers_address` is.
  uint64_t bytes = 0;
  uint64_t registers_address = 0;
};

// Makes the file if there is none, runs `simulator`, and is its NPU until it exits. Fails unless it exits with 0.
void serve(const Configuration& configuration, const SharedRam& ram, std::span<const std::string> simulator,
           bool sanitize);

}  // namespace npu::firmware
