// Seeded numbers of any type: ordinary ones, and those at which arithmetic goes wrong.
#pragma once

#include "codegen/ir/value.h"
#include "support/base/random.h"

namespace npu::runtime {

// Small magnitudes are as likely as large ones where the range is wide. A float is of modest size.
int64_t any_value(Random& random, Interval range);
ir::Value any_value(Random& random, ElementType type);

// At or next to an end of the range, zero or a power of two. A float may be a tie, a denormal, infinite or a NaN.
int64_t extreme_value(Random& random, Interval range);
ir::Value extreme_value(Random& random, ElementType type);

template <typename Draw>
void fill(ElementType type, std::span<uint8_t> bytes, const Draw& draw) {
  for (int64_t i = 0; i < std::ssize(bytes) / byte_size(type); ++i) ir::store_value(type, bytes.data(), i, draw());
}

}  // namespace npu::runtime
