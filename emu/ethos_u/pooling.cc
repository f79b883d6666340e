// Pools. Vela also uses the average of a single pixel to copy, to rescale and to apply a table.
#include <numeric>

#include "emu/ethos_u/output.h"
#include "emu/ethos_u/scaling.h"
#include "support/arithmetic/scalar.h"

namespace npu::ethos_u {
namespace {

constexpr double kTapCost = 2;

// Combines one window's pixels, channel by channel, and returns how many of them there are. Padding does not count.
int64_t combine_window(const emu::Image& image, const Values& ifm, int64_t y, int64_t x, std::span<int64_t> results,
                       const auto& combine) {
  const emu::Positions rows = image.rows.inside({image.rows.position(y, 0), image.rows.dilation, image.rows.taps});
  const emu::Positions columns =
      image.columns.inside({image.columns.position(x, 0), image.columns.dilation, image.columns.taps});
  for (int64_t i = 0; i < rows.count; ++i) {
    for (int64_t j = 0; j < columns.count; ++j) {
      const int64_t pixel = (rows.first + i * rows.step) * image.columns.size + columns.first + j * columns.step;
      const int64_t* channels = &ifm[pixel * results.size()];
      for (size_t c = 0; c < results.size(); ++c) results[c] = combine(results[c], channels[c]);
    }
  }
  return rows.count * columns.count;
}

// One scale cannot serve windows that padding cuts short, so there the NPU divides by itself.
bool divides(const Registers& r) {
  return r.ofm_precision_scaling != OutputScaling::Global ||
         r.ifm_pad_top + r.ifm_pad_left + r.ifm_pad_bottom + r.ifm_pad_right > 0;
}

}  // namespace

void execute(Machine& m, const NPU_OP_POOL& op) {
  const Registers& r = m.registers;
  if (op.operation != Pooling::ReduceSum) require_equal_depths(r);
  if (op.operation == Pooling::ReduceSum && r.ofm_depth != 1) fail("a sum over channels cannot have {}", r.ofm_depth);
  Output output(m);
  const Array windows = read_windows(m);
  m.budget.spend(element_count({r.ofm_height, r.ofm_width, r.kernel_rows, r.kernel_columns, r.ifm_depth}), kTapCost);
  const emu::Image image = as_image(r, windows);
  const Values ifm = widen(windows, element_value(r.ifm_precision_type, r.ifm_zero_point));
  const bool takes_mean = op.operation == Pooling::Average && divides(r);
  const Scale scale = global_scale(r);

  Values results;
  results.reserve(output.count());
  Values pixel(r.ifm_depth);
  for (int64_t y = 0; y < r.ofm_height; ++y) {
    for (int64_t x = 0; x < r.ofm_width; ++x) {
      std::ranges::fill(pixel, op.operation == Pooling::Max ? scalar::kMin : 0);
      const int64_t count = op.operation == Pooling::Max ? combine_window(image, ifm, y, x, pixel, scalar::i64::maximum)
                                                         : combine_window(image, ifm, y, x, pixel, scalar::i64::add);
      if (op.operation == Pooling::ReduceSum) pixel[0] = std::reduce(pixel.begin(), pixel.end(), 0LL, scalar::i64::add);
      for (const int64_t value : std::span(pixel).first(r.ofm_depth)) {
        const int64_t sum = wrap(r.acc_format, value);
        results.push_back(takes_mean ? scalar::divide_rounding(scalar::saturate(sum), scalar::saturate(count))
                                     : apply(scale, r.ofm_precision_rounding, sum));
      }
    }
  }
  output.write(std::move(results));
}

}  // namespace npu::ethos_u
