// Some lowerings list a number for each position along an axis. A tensor of legal size may have an axis so long that
// the list would take gigabytes, so its length is checked before it is made.
#pragma once

#include <cstdint>

#include "support/base/diagnostic.h"

namespace npu::lower {

inline constexpr int64_t kMaxListedPositions = int64_t{1} << 24;

inline void expect_listable(int64_t positions) {
  if (positions > kMaxListedPositions) {
    fail("it needs a list of {} positions, and the limit is {}", positions, kMaxListedPositions);
  }
}

}  // namespace npu::lower
