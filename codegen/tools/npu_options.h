// The options of npu-cc that only the NPU has.
#pragma once

#include "codegen/npu/options.h"

namespace npu {

struct NpuRequest {
  backend::Options options;
  bool reports = false;
  std::optional<double> clock_hertz;
};

// With another target, any of them is a usage error.
NpuRequest chosen_npu_request(bool targets_npu);

}  // namespace npu
