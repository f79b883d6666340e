// Times runs. Compilation and files are left out, and copies to and from a GPU are counted apart.
#pragma once

#include <string>
#include <vector>

#include "runtime/host/runner.h"

namespace npu::runtime {

// For each sample.
struct RunTime {
  double seconds = 0;
  double host_seconds = 0;  // With the copies to and from a GPU.
};

// Runs all the samples once.
RunTime timed_run(Runner& runner, const Batch& inputs, Batch& outputs);

double median(std::vector<double> values);

std::string format_seconds(double seconds);  // "21.6 us".

}  // namespace npu::runtime
