#include "codegen/lower/quantized/resize.h"

#include "codegen/lower/quantized/fixed_point.h"

namespace npu::lower::quantized {

// Nothing is rounded until the end, so the two axes can be taken in turn.
View blend_signed(Builder& builder, const View& image, std::span<const Blend> rows, std::span<const Blend> columns) {
  const auto in_fixed_point = [&](const View& fractions) {
    const auto formula = [](Term x) { return convert(x * (1 << kBlendBits), ir::Lane::I32); };
    return builder.map("fractions", ElementType::I32, formula, fractions);
  };
  const auto mix = [](Term low, Term high, Term fraction) {
    const Term start = low << kBlendBits;
    return start + (high - low) * fraction;
  };
  const auto mix_and_round = [&](Term low, Term high, Term fraction) {
    if (builder.type(image) == ElementType::I8) return shift_right_rounding(mix(low, high, fraction), 2 * kBlendBits);
    const std::array wide = {convert(low, ir::Lane::I64), convert(high, ir::Lane::I64),
                             convert(fraction, ir::Lane::I64)};
    const Term sum = mix(wide[0], wide[1], wide[2]);
    return convert((sum - less(sum, 0) + (1 << (2 * kBlendBits - 1))) >> (2 * kBlendBits), ir::Lane::I32);
  };
  const Neighbors across = find_neighbors(builder, image, 2, columns);
  const View wide =
      builder.map("wide", ElementType::I32, mix, across.low, across.high, in_fixed_point(across.fractions));
  const Neighbors down = find_neighbors(builder, wide, 1, rows);
  return builder.map("resized", builder.type(image), mix_and_round, down.low, down.high,
                     in_fixed_point(down.fractions));
}

// LiteRT takes these in floats. The order of its steps shows where a result lies near a tie.
View blend_unsigned(Builder& builder, const View& image, std::span<const Blend> rows, std::span<const Blend> columns) {
  const Neighbors across = find_neighbors(builder, image, 2, columns);
  const Neighbors left = find_neighbors(builder, across.low, 1, rows);
  const Neighbors right = find_neighbors(builder, across.high, 1, rows);
  const auto formula = [](Term top_left, Term bottom_left, Term top_right, Term bottom_right, Term down, Term along) {
    const auto share = [](Term pixel, Term of_rows, Term of_columns) {
      return convert(pixel, ir::Lane::F32) * of_rows * of_columns;
    };
    const Term up = 1 - down;
    const Term back = 1 - along;
    Term sum = share(top_left, up, back);
    sum = sum + share(bottom_left, down, back);
    sum = sum + share(top_right, up, along);
    sum = sum + share(bottom_right, down, along);
    return convert(floor(sum + 0.5), ir::Lane::I32);
  };
  return builder.map("resized", ElementType::U8, formula, left.low, left.high, right.low, right.high, left.fractions,
                     across.fractions);
}

}  // namespace npu::lower::quantized
