#include "emu/machine/footprint.h"

#include <cstdlib>

namespace npu::emu {

Footprint::Footprint(int64_t address, const isa::StridedRange& range) : first_(address), bytes_(range.bytes) {
  std::array<isa::StridedRange::Repeat, 3> sorted;
  size_t sorted_count = 0;
  for (const auto& [count, stride] : range.repeats) {
    if (count == 1) continue;
    if (stride < 0) first_ += (count - 1) * stride;
    size_t place = sorted_count++;
    for (; place > 0 && sorted[place - 1].stride > std::abs(stride); --place) sorted[place] = sorted[place - 1];
    sorted[place] = {count, std::abs(stride)};
  }

  size_t kept = 0;
  for (const auto& repeat : std::span(sorted).first(sorted_count)) {
    if (repeat.stride <= bytes_) {
      bytes_ += (repeat.count - 1) * repeat.stride;
    } else if (kept > 0 && repeat.stride == repeats_[kept - 1].count * repeats_[kept - 1].stride) {
      repeats_[kept - 1].count *= repeat.count;
    } else {
      repeats_[kept++] = repeat;
    }
  }
}

}  // namespace npu::emu
