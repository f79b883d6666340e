#include "emu/pulse/image.h"

#include <algorithm>
#include <utility>

#include <llvm/ADT/SmallVector.h>

namespace npu::pulse {
namespace {

using emu::Positions;

// The positions under some tap are the sums of two series: the windows' origins and the taps' offsets.
llvm::SmallVector<Positions> positions_read(const Axis& axis) {
  Positions inner{-axis.padding, axis.stride, axis.outputs};
  Positions outer{-axis.padding, axis.dilation, axis.taps};
  if (outer.step < inner.step) std::swap(inner, outer);
  const bool leaves_no_gaps = outer.step % inner.step == 0 && outer.step <= inner.count * inner.step;
  if (leaves_no_gaps) inner.count += (std::exchange(outer.count, 1) - 1) * (outer.step / inner.step);
  if (outer.count > inner.count) std::swap(inner, outer);

  llvm::SmallVector<Positions> all;
  for (int64_t i = 0; i < outer.count; ++i) {
    const Positions positions = axis.inside({inner.first + i * outer.step, inner.step, inner.count});
    if (positions.count > 0) all.push_back(positions);
  }
  return all;
}

Positions hull(std::span<const Positions> all) {
  const int64_t first = std::ranges::min(all, {}, &Positions::first).first;
  return {first, 1, std::ranges::max(all, {}, &Positions::last).last() - first + 1};
}

Axis crop(Axis axis, const Positions& kept) {
  axis.size = kept.count;
  axis.padding += kept.first;
  return axis;
}

}  // namespace

Image read_image(Machine& m, const Request& first_pixel, const Axis& rows, const Axis& columns) {
  const auto pixels_at = [&](const Positions& y, const Positions& x) {
    Request request = first_pixel;
    request.address += y.first * rows.byte_stride + x.first * columns.byte_stride;
    request.range.repeats = {{{x.count, x.step * columns.byte_stride}, {y.count, y.step * rows.byte_stride}}};
    return request;
  };
  const llvm::SmallVector<Positions> ys = positions_read(rows);
  const llvm::SmallVector<Positions> xs = positions_read(columns);
  if (ys.empty() || xs.empty()) return {nullptr, crop(rows, {}), crop(columns, {})};

  const uint8_t* data = m.memory.survey(pixels_at(hull(ys), hull(xs)));
  for (const Positions& y : ys) {
    for (const Positions& x : xs) m.memory.read_part(pixels_at(y, x));
  }
  return {data, crop(rows, hull(ys)), crop(columns, hull(xs))};
}

}  // namespace npu::pulse
