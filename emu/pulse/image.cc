#include "emu/pulse/image.h"

#include <algorithm>
#include <utility>

namespace npu::pulse {
namespace {

// Evenly spaced positions along an axis.
struct Series {
  int64_t first = 0;
  int64_t step = 1;
  int64_t count = 0;

  int64_t last() const { return first + (count - 1) * step; }
};

Series inside(const Axis& axis, Series series) {
  const int64_t skipped = series.first < 0 ? ceil_div(-series.first, series.step) : 0;
  series.first += skipped * series.step;
  if (series.first >= axis.size) return {};
  series.count = std::min(series.count - skipped, ceil_div(axis.size - series.first, series.step));
  return series;
}

// The positions under some tap are the sums of two series: the windows' origins and the taps' offsets.
std::vector<Series> positions_read(const Axis& axis) {
  Series inner{-axis.padding, axis.stride, axis.outputs};
  Series outer{-axis.padding, axis.dilation, axis.taps};
  if (outer.step < inner.step) std::swap(inner, outer);
  const bool leaves_no_gaps = outer.step % inner.step == 0 && outer.step <= inner.count * inner.step;
  if (leaves_no_gaps) inner.count += (std::exchange(outer.count, 1) - 1) * (outer.step / inner.step);
  if (outer.count > inner.count) std::swap(inner, outer);

  std::vector<Series> all;
  for (int64_t i = 0; i < outer.count; ++i) {
    const Series series = inside(axis, {inner.first + i * outer.step, inner.step, inner.count});
    if (series.count > 0) all.push_back(series);
  }
  return all;
}

Series hull(const std::vector<Series>& all) {
  const int64_t first = std::ranges::min(all, {}, &Series::first).first;
  return {first, 1, std::ranges::max(all, {}, &Series::last).last() - first + 1};
}

}  // namespace

void Image::locate_taps(int64_t first_pixel, int64_t pixels, const uint8_t** starts) const {
  // One tap at a time along a row of results, so that the inner loop only steps.
  const int64_t taps = rows_.taps * columns_.taps;
  const int64_t step = columns_.stride * columns_.byte_stride;
  std::fill_n(starts, pixels * taps, nullptr);
  for (int64_t done = 0; done < pixels;) {
    const int64_t out_y = (first_pixel + done) / columns_.outputs;
    const int64_t out_x = (first_pixel + done) % columns_.outputs;
    const int64_t count = std::min(pixels - done, columns_.outputs - out_x);
    for (int64_t tap_x = 0; tap_x < columns_.taps; ++tap_x) {
      const int64_t first_x = columns_.position(out_x, tap_x);
      const Series xs = inside(columns_, {first_x, columns_.stride, count});
      for (int64_t tap_y = 0; tap_y < rows_.taps && xs.count > 0; ++tap_y) {
        const int64_t y = rows_.position(out_y, tap_y);
        if (!rows_.holds(y)) continue;
        const uint8_t* channels = first_read_ + (offset_of(y, xs.first) - first_offset_);
        const uint8_t** start = starts + (done + (xs.first - first_x) / xs.step) * taps + tap_y * columns_.taps + tap_x;
        for (int64_t i = 0; i < xs.count; ++i) start[i * taps] = channels + i * step;
      }
    }
    done += count;
  }
}

void Image::read(Machine& m, const Request& first_pixel) {
  const auto pixels_at = [&](const Series& y, const Series& x) {
    Request request = first_pixel;
    request.address += offset_of(y.first, x.first);
    request.range.repeats = {{{x.count, x.step * columns_.byte_stride}, {y.count, y.step * rows_.byte_stride}}};
    return request;
  };
  const std::vector<Series> ys = positions_read(rows_);
  const std::vector<Series> xs = positions_read(columns_);
  if (ys.empty() || xs.empty()) return;

  const Request bounds = pixels_at(hull(ys), hull(xs));
  first_read_ = m.memory.survey(bounds);
  first_offset_ = bounds.address - first_pixel.address;
  for (const Series& y : ys) {
    for (const Series& x : xs) m.memory.read_part(pixels_at(y, x));
  }
}

}  // namespace npu::pulse
