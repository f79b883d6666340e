#include "codegen/lower/resize.h"

#include <algorithm>

#include "codegen/lower/movement.h"
#include "codegen/lower/shapes.h"

namespace npu::lower {

Neighbors find_neighbors(Builder& builder, const View& input, int64_t axis, std::span<const Blend> blends) {
  std::vector<int64_t> lows;
  std::vector<int64_t> highs;
  std::vector<float> fractions;
  for (const Blend& blend : blends) {
    lows.push_back(blend.low);
    highs.push_back(blend.high);
    fractions.push_back(blend.fraction);
  }
  Shape along_axis(input.shape.size(), 1);
  along_axis[resolve_axis(axis, input.shape.size())] = std::ssize(blends);
  return {pick(builder, input, axis, lows), pick(builder, input, axis, highs),
          builder.constant("high_share", along_axis, fractions)};
}

View interpolate(Builder& builder, const View& input, int64_t axis, std::span<const Blend> blends) {
  const auto [low, high, high_share] = find_neighbors(builder, input, axis, blends);
  if (std::ranges::all_of(blends, [](const Blend& blend) { return blend.fraction == 0; })) return low;
  const View low_share = builder.map("low_share", ElementType::F32, [](Term share) { return 1 - share; }, high_share);
  const auto mix = [](Term a, Term share_of_a, Term b, Term share_of_b) {
    const Term part = a * share_of_a;
    return part + b * share_of_b;
  };
  return builder.map("interpolated", ElementType::F32, mix, low, low_share, high, high_share);
}

}  // namespace npu::lower
