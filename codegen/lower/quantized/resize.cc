#include "codegen/lower/quantized/resize.h"

#include <cmath>

#include "codegen/lower/quantized/fixed_point.h"

namespace npu::lower::quantized {
namespace {

// The fewest that hold each fraction: two, where an image is doubled.
int count_fraction_bits(std::span<const Blend> blends) {
  int bits = 0;
  for (const Blend& blend : blends) {
    while (bits < kBlendBits && std::fmod(std::ldexp(blend.fraction, bits), 1) != 0) ++bits;
  }
  return bits;
}

}  // namespace

// Nothing is rounded until the end, so the two axes can be taken in turn. What lies between them is gathered twice at
// the result's size, and so is kept narrow where it can be.
View blend_signed(Builder& builder, const View& image, std::span<const Blend> rows, std::span<const Blend> columns) {
  const bool is_bytes = builder.type(image) == ElementType::I8;
  const int column_bits = count_fraction_bits(columns);
  const int all_bits = column_bits + kBlendBits;
  const auto in_fixed_point = [&](const View& fractions, int bits) {
    const auto formula = [&](Term x) { return convert(x * (1 << bits), ir::Lane::I32); };
    return builder.map("fractions", ElementType::I32, formula, fractions);
  };
  const auto mix = [](Term low, Term high, Term fraction, int bits) {
    const Term start = low << bits;
    return start + (high - low) * fraction;
  };
  const auto mix_columns = [&](Term low, Term high, Term fraction) { return mix(low, high, fraction, column_bits); };
  const auto mix_and_round = [&](Term low, Term high, Term fraction) {
    if (is_bytes) return shift_right_rounding(mix(low, high, fraction, kBlendBits), all_bits);
    const std::array wide = {convert(low, ir::Lane::I64), convert(high, ir::Lane::I64),
                             convert(fraction, ir::Lane::I64)};
    const Term sum = mix(wide[0], wide[1], wide[2], kBlendBits);
    return convert((sum - less(sum, 0) + (1 << (all_bits - 1))) >> all_bits, ir::Lane::I32);
  };
  const Neighbors across = find_neighbors(builder, image, 2, columns);
  const View wide = builder.map("wide", is_bytes && column_bits <= 8 ? ElementType::I16 : ElementType::I32, mix_columns,
                                across.low, across.high, in_fixed_point(across.fractions, column_bits));
  const Neighbors down = find_neighbors(builder, wide, 1, rows);
  return builder.map("resized", builder.type(image), mix_and_round, down.low, down.high,
                     in_fixed_point(down.fractions, kBlendBits));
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
