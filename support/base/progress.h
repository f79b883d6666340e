// Shows a person that long work goes on, in one line of standard error:
//   running model.tflite [#########           ] 45% of 50000 samples, 12 s left
// The line appears after a second and is wiped at the end, so short work and logs never see it.
#pragma once

#include <atomic>
#include <cstdint>
#include <string>
#include <thread>

namespace npu {

struct Workload {
  std::string activity;
  int64_t total = 0;  // Zero where the work cannot be counted.
  std::string unit;
};

// The line for `done` units after `seconds`.
std::string describe_progress(const Workload& work, int64_t done, double seconds);

// It is drawn only on a terminal, and only while no other one is. Print nothing during its life.
class ProgressLine {
 public:
  explicit ProgressLine(std::string activity, int64_t total = 0, std::string unit = {});

  void advance(int64_t units) { done_ += units; }  // From any thread.

 private:
  void draw_until(const std::stop_token& stop) const;

  Workload work_;
  std::atomic<int64_t> done_ = 0;
  std::jthread painter_;
};

}  // namespace npu
