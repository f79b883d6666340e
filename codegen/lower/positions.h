// Some lowerings list a number for each position along an axis. A tensor of legal size may have an axis so long that
// the list would take gigabytes, so its length is checked before it is made.
#pragma once

#include <cstdint>
#include <numeric>

#include "codegen/lower/builder.h"
#include "support/base/diagnostic.h"

namespace npu::lower {

inline constexpr int64_t kMaxListedPositions = int64_t{1} << 24;

inline void expect_listable(int64_t positions) {
  if (positions > kMaxListedPositions) {
    fail("it needs a list of {} positions, and the limit is {}", positions, kMaxListedPositions);
  }
}

// The i32 constant [0, 1, ..., length - 1].
inline View count_to(Builder& builder, int64_t length) {
  if (length < 1) fail("it needs a list of {} positions", length);
  expect_listable(length);
  std::vector<int64_t> positions(length);
  std::iota(positions.begin(), positions.end(), 0);
  return builder.constant("indices", {ElementType::I32, {length}}, positions);
}

}  // namespace npu::lower
