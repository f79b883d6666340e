// Prepares factors that no dot product takes as they are. A bf16 becomes an f32. Where both factors are made at run
// time, no bias can hold their zero points, so each byte becomes an i16 with its zero point taken off.
#if defined(NPU_HIGHWAY_WIDENING_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef NPU_HIGHWAY_WIDENING_INL_H
#undef NPU_HIGHWAY_WIDENING_INL_H
#else
#define NPU_HIGHWAY_WIDENING_INL_H
#endif

#include <cstdint>

#include <hwy/highway.h>

#include "codegen/highway/kernels/elements-inl.h"

HWY_BEFORE_NAMESPACE();
namespace npu::simd::HWY_NAMESPACE {

template <typename From, typename To>
void widen(const Task& task) {
  const auto plan = task.plan<highway::Widening>();
  const From* const from = task.at<From>(plan.from);
  To* const to = task.at<To>(plan.to);
  const Range elements = task.share(plan.batch * plan.rows * plan.columns);
  for (int64_t i = elements.begin; i < elements.end; i += lanes()) {
    auto values = load(from + i);
    if constexpr (sizeof(From) == 1) values = subtract(values, splat(static_cast<int32_t>(plan.zero)));
    store(values, to + i, elements.end - i);
  }
}

// Widens bytes of weights, and makes each two rows one of quads. An odd last row is paired with zeros.
inline void pair_rows(const Task& task) {
  const auto plan = task.plan<highway::Widening>();
  const Vector zero = splat(static_cast<int32_t>(plan.zero));
  const int64_t pairs = (plan.rows + 1) / 2;
  const auto [images, share] = task.share(plan.batch, pairs);
  for (int64_t image = images.begin; image < images.end; ++image) {
    for (int64_t pair = share.begin; pair < share.end; ++pair) {
      const uint8_t* const upper = task.at(plan.from) + (image * plan.rows + 2 * pair) * plan.columns;
      int32_t* const to = task.at<int32_t>(plan.to) + (image * pairs + pair) * plan.columns;
      const bool is_alone = 2 * pair + 1 == plan.rows;
      for (int64_t i = 0; i < plan.columns; i += lanes()) {
        const Vector low = hn::And(subtract(load(upper + i), zero), splat(0xffff));
        const Vector high = is_alone ? splat(0) : hn::ShiftLeft<16>(subtract(load(upper + plan.columns + i), zero));
        store(hn::Or(low, high), to + i, plan.columns - i);
      }
    }
  }
}

}  // namespace npu::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
