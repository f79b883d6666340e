#include "runtime/check/random_values.h"

#include <algorithm>
#include <cmath>
#include <limits>

namespace npu::runtime {

int64_t any_value(Random& random, Interval range) {
  const int64_t value = random.between(range.min, range.max);
  const bool is_wide = range.contains(Interval{-(1 << 20), 1 << 20});
  return is_wide && random.one_in(2) ? value >> random.between(0, range.max > INT32_MAX ? 63 : 31) : value;
}

ir::Value any_value(Random& random, ElementType type) {
  if (!is_float(type)) return any_value(random, value_range(type));
  const auto digits = static_cast<float>(random.between(-(1 << 24), 1 << 24));
  return ir::from_float(std::ldexp(digits, static_cast<int>(random.between(-26, -20))));
}

int64_t extreme_value(Random& random, Interval range) {
  const int64_t power = int64_t{1} << random.between(0, range.max > INT32_MAX ? 62 : 31);
  const auto near = random.pick<int64_t>({range.min + 1, range.max - 1, 0, power, -power});
  return std::clamp(near + random.between(-1, 1), range.min, range.max);
}

ir::Value extreme_value(Random& random, ElementType type) {
  if (!is_float(type)) return extreme_value(random, value_range(type));
  using Limits = std::numeric_limits<float>;
  const auto size =
      random.pick({0.0F, 0.5F, 0.49999997F, 1.0F, 1.5F, 2.5F, 8388607.5F, 88.5F, 103.0F, 0x1p31F, 0x1p63F, 1e-40F,
                   Limits::denorm_min(), Limits::min(), Limits::max(), Limits::infinity(), Limits::quiet_NaN()});
  return ir::from_float(random.one_in(2) ? size : -size);
}

}  // namespace npu::runtime
