// Keeps a damaged program from running for hours. Work is charged before it is done, in rough nanoseconds of the host's
// time. No clock is used, so a program stops at the same command on every host.
#pragma once

#include "support/base/diagnostic.h"

namespace npu::ethos_u {

class Budget {
 public:
  Budget() = default;
  explicit Budget(int64_t limit) : left_(limit) {}

  // `count` things, of which each costs so much.
  void spend(int64_t count, double each) {
    const double cost = static_cast<double>(count) * each;
    if (cost > static_cast<double>(left_)) fail("it would take the sample past the emulator's limit on work");
    left_ -= static_cast<int64_t>(cost);
  }

 private:
  int64_t left_ = int64_t{1} << 33;
};

}  // namespace npu::ethos_u
