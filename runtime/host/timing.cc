#include "runtime/host/timing.h"

#include <algorithm>
#include <chrono>

namespace npu::runtime {

RunTime timed_run(Runner& runner, const Batch& inputs, Batch& outputs) {
  const auto start = std::chrono::steady_clock::now();
  runner.run(inputs, outputs);
  const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
  const auto samples = static_cast<double>(inputs.samples);
  return {runner.device_seconds().value_or(elapsed.count()) / samples, elapsed.count() / samples};
}

double median(std::vector<double> values) {
  std::ranges::sort(values);
  return (values[(values.size() - 1) / 2] + values[values.size() / 2]) / 2;
}

std::string format_seconds(double seconds) {
  double value = seconds * 1e9;
  for (const std::string_view unit : {"ns", "us", "ms"}) {
    if (value < 999.5) return format("{:.{}f} {}", value, value < 9.995 ? 2 : value < 99.95 ? 1 : 0, unit);
    value /= 1000;
  }
  return format("{:.2f} s", value);
}

}  // namespace npu::runtime
