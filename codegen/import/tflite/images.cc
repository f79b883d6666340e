// Operators that pad, resize and shuffle images.
#include <algorithm>
#include <cmath>

#include "codegen/import/tflite/layers.h"
#include "codegen/import/tflite/operators.h"
#include "codegen/ir/verify.h"
#include "codegen/lower/movement.h"
#include "codegen/lower/quantized/fixed_point.h"
#include "codegen/lower/resize.h"

namespace npu::tflite {
namespace {

using lower::Blend, lower::Margin, lower::Term;

// The operand has a pair for each axis from `first` on. Other axes get none.
std::vector<Margin> read_margins(const Call& call, int position, size_t first, size_t count) {
  const std::vector<int64_t> pairs = call.integers(position);
  std::vector<Margin> margins(call.input(0).shape.size());
  if (pairs.size() != 2 * count || first + count > margins.size()) {
    fail("its {} margins do not fit {}", pairs.size(), to_string(call.input(0).shape));
  }
  if (std::ranges::any_of(pairs, [](int64_t margin) { return margin < 0; })) fail("one of its margins is negative");
  for (size_t i = 0; i < count; ++i) margins[first + i] = {pairs[2 * i], pairs[2 * i + 1]};
  return margins;
}

View pad(const Call& call) {
  const View input = call.input(0);
  const View fill = call.has_operand(2) ? call.input_like(2, input) : call.real_zero();
  return lower::pad(call.builder, input, read_margins(call, 1, 0, input.shape.size()), fill);
}

View mirror_pad(const Call& call) {
  const View input = call.input(0);
  const bool repeats_edge = call.options<schema::MirrorPadOptions>().repeats_edge;
  return lower::pad(call.builder, input, read_margins(call, 1, 0, input.shape.size()),
                    repeats_edge ? lower::Border::Symmetric : lower::Border::Reflect);
}

View depth_to_space(const Call& call) {
  return lower::depth_to_space(call.builder, call.input(0), call.options<schema::DepthToSpaceOptions>().block_size);
}

View space_to_depth(const Call& call) {
  return lower::space_to_depth(call.builder, call.input(0), call.options<schema::SpaceToDepthOptions>().block_size);
}

View space_to_batch(const Call& call) {
  const Shape blocks = call.integers(1);
  const std::vector<Margin> margins = read_margins(call, 2, 1, blocks.size());
  return lower::space_to_batch(call.builder, lower::pad(call.builder, call.input(0), margins, call.real_zero()),
                               blocks);
}

View batch_to_space(const Call& call) {
  const Shape blocks = call.integers(1);
  const std::vector<Margin> crops = read_margins(call, 2, 1, blocks.size());
  const View whole = lower::batch_to_space(call.builder, call.input(0), blocks);
  std::vector<lower::Range> kept;
  for (size_t axis = 0; axis < crops.size(); ++axis) {
    kept.push_back({crops[axis].before, whole.shape[axis] - crops[axis].before - crops[axis].after});
  }
  return lower::slice(call.builder, whole, kept);
}

// One axis of a resizing, which takes `to` samples from `from` pixels.
struct Sampling {
  int64_t from = 1;
  int64_t to = 1;
  bool aligns_corners = false;
  bool centers_pixels = false;

  int64_t gaps(int64_t extent) const { return aligns_corners && to > 1 ? extent - 1 : extent; }
  float step() const { return static_cast<float>(gaps(from)) / static_cast<float>(gaps(to)); }
  int64_t inside(double position) const { return static_cast<int64_t>(std::clamp<double>(position, 0, from - 1)); }
};

template <typename Options>
std::array<Sampling, 2> read_samplings(const Call& call) {
  const auto options = call.options<Options>();
  expect_four_dimensions(call, 0);
  const Shape image = call.input(0).shape;
  const Shape size = call.extents(1, {{1, 3}});
  if (size.size() != 2) fail("its size is {}, not [height, width]", to_string(size));
  ir::verify(TensorType{call.type(0), {image[0], size[0], size[1], image[3]}});
  if (std::max(size[0], size[1]) > ir::kMaxWindowExtent) {
    fail("its size is {}, and the limit is {}", to_string(size), ir::kMaxWindowExtent);
  }
  return {{{image[1], size[0], options.align_corners, options.half_pixel_centers},
           {image[2], size[1], options.align_corners, options.half_pixel_centers}}};
}

std::vector<int64_t> nearest_pixels(const Sampling& axis) {
  std::vector<int64_t> pixels(axis.to);
  for (int64_t i = 0; i < axis.to; ++i) {
    const float position = (static_cast<float>(i) + (axis.centers_pixels ? 0.5F : 0)) * axis.step();
    pixels[i] = axis.inside(axis.aligns_corners ? std::round(position) : position);
  }
  return pixels;
}

View resize_to_nearest(const Call& call) {
  const auto [rows, columns] = read_samplings<schema::ResizeNearestNeighborOptions>(call);
  const View wide = lower::pick(call.builder, call.input(0), 2, nearest_pixels(columns));
  return lower::pick(call.builder, wide, 1, nearest_pixels(rows));
}

constexpr int kFractionBits = 10;

// Signed images are resized in fixed point, and the fractions are then whole multiples of 2^-kFractionBits.
std::vector<Blend> find_blends(const Sampling& axis, bool is_fixed_point) {
  const int64_t fixed_step = ((axis.gaps(axis.from) << kFractionBits) + axis.gaps(axis.to) / 2) / axis.gaps(axis.to);
  const int64_t fixed_start = axis.centers_pixels ? fixed_step / 2 - (1 << (kFractionBits - 1)) : 0;
  const float center = axis.centers_pixels ? 0.5F : 0;
  std::vector<Blend> blends;
  for (int64_t i = 0; i < axis.to; ++i) {
    const double position = is_fixed_point ? std::ldexp(fixed_start + i * fixed_step, -kFractionBits)
                                           : (static_cast<float>(i) + center) * axis.step() - center;
    const int64_t low = axis.inside(position);
    blends.push_back({low, axis.inside(std::ceil(position)), static_cast<float>(position - low)});
  }
  return blends;
}

// The pixels on both sides of each sample, and how far it lies from the first.
struct Neighbors {
  View low;
  View high;
  View fractions;
};

Neighbors find_neighbors(lower::Builder& builder, const View& image, int axis, std::span<const Blend> blends) {
  std::vector<int64_t> lows;
  std::vector<int64_t> highs;
  std::vector<float> fractions;
  for (const Blend& blend : blends) {
    lows.push_back(blend.low);
    highs.push_back(blend.high);
    fractions.push_back(blend.fraction);
  }
  Shape along(4, 1);
  along[axis] = std::ssize(blends);
  return {lower::pick(builder, image, axis, lows), lower::pick(builder, image, axis, highs),
          builder.constant("fractions", along, fractions)};
}

// Nothing is rounded until the end, so the two axes can be taken in turn.
View blend_signed(lower::Builder& builder, const View& image, std::span<const Blend> rows,
                  std::span<const Blend> columns) {
  const auto in_fixed_point = [&](const View& fractions) {
    const auto formula = [](Term x) { return lower::convert(x * (1 << kFractionBits), ir::Lane::I32); };
    return builder.map("fractions", ElementType::I32, formula, fractions);
  };
  const auto mix = [](Term low, Term high, Term fraction) {
    const Term start = low << kFractionBits;
    return start + (high - low) * fraction;
  };
  const auto mix_and_round = [&](Term low, Term high, Term fraction) {
    if (builder.type(image) == ElementType::I8)
      return quantized::shift_right_rounding(mix(low, high, fraction), 2 * kFractionBits);
    const std::array wide = {lower::convert(low, ir::Lane::I64), lower::convert(high, ir::Lane::I64),
                             lower::convert(fraction, ir::Lane::I64)};
    const Term sum = mix(wide[0], wide[1], wide[2]);
    return lower::convert((sum - less(sum, 0) + (1 << (2 * kFractionBits - 1))) >> (2 * kFractionBits), ir::Lane::I32);
  };
  const Neighbors across = find_neighbors(builder, image, 2, columns);
  const View wide =
      builder.map("wide", ElementType::I32, mix, across.low, across.high, in_fixed_point(across.fractions));
  const Neighbors down = find_neighbors(builder, wide, 1, rows);
  return builder.map("resized", builder.type(image), mix_and_round, down.low, down.high,
                     in_fixed_point(down.fractions));
}

// LiteRT takes these in floats. The order of its steps shows where a result lies near a tie.
View blend_unsigned(lower::Builder& builder, const View& image, std::span<const Blend> rows,
                    std::span<const Blend> columns) {
  const Neighbors across = find_neighbors(builder, image, 2, columns);
  const Neighbors left = find_neighbors(builder, across.low, 1, rows);
  const Neighbors right = find_neighbors(builder, across.high, 1, rows);
  const auto formula = [](Term top_left, Term bottom_left, Term top_right, Term bottom_right, Term down, Term along) {
    const auto share = [](Term pixel, Term of_rows, Term of_columns) {
      return lower::convert(pixel, ir::Lane::F32) * of_rows * of_columns;
    };
    const Term up = 1 - down;
    const Term back = 1 - along;
    Term sum = share(top_left, up, back);
    sum = sum + share(bottom_left, down, back);
    sum = sum + share(top_right, up, along);
    sum = sum + share(bottom_right, down, along);
    return lower::convert(floor(sum + 0.5), ir::Lane::I32);
  };
  return builder.map("resized", ElementType::U8, formula, left.low, left.high, right.low, right.high, left.fractions,
                     across.fractions);
}

View resize_bilinearly(const Call& call) {
  const auto [height, width] = read_samplings<schema::ResizeBilinearOptions>(call);
  const bool is_signed = (only(call.type(0)) & kSigned) != 0;
  const std::vector<Blend> rows = find_blends(height, is_signed);
  const std::vector<Blend> columns = find_blends(width, is_signed);
  if (call.is_quantized(0))
    return (is_signed ? blend_signed : blend_unsigned)(call.builder, call.input(0), rows, columns);
  return lower::interpolate(call.builder, lower::interpolate(call.builder, call.input(0), 2, columns), 1, rows);
}

constexpr Entry kOperators[] = {
    {Code::BATCH_TO_SPACE_ND, batch_to_space},
    {Code::DEPTH_TO_SPACE, depth_to_space},
    {Code::MIRROR_PAD, mirror_pad},
    {Code::PAD, pad},
    {Code::PADV2, pad},
    {Code::RESIZE_BILINEAR, resize_bilinearly, kReal},
    {Code::RESIZE_NEAREST_NEIGHBOR, resize_to_nearest},
    {Code::SPACE_TO_BATCH_ND, space_to_batch},
    {Code::SPACE_TO_DEPTH, space_to_depth},
};

}  // namespace

std::span<const Entry> image_operators() { return kOperators; }

}  // namespace npu::tflite
