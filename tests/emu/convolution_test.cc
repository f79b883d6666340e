// Convolutions that are large enough for several blocks, panels and stretches, against plain loops.
#include "emu/kernels/convolution.h"

#include "tests/harness/testing.h"

namespace npu::emu {
namespace {

using testing::Random;

Axis random_axis(Random& random, int64_t size, int64_t byte_stride, bool has_one_tap) {
  Axis axis{.size = size, .byte_stride = byte_stride, .taps = has_one_tap ? 1 : random.between(1, 3)};
  axis.dilation = random.pick({1, 1, 1, 2, 9});
  axis.stride = random.pick({1, 1, 2, 4});
  axis.padding = random.between(0, 2);
  axis.outputs = ceil_div(size, axis.stride);
  return axis;
}

Bytes random_bytes(Random& random, int64_t count) {
  Bytes bytes(count);
  random.fill(bytes);
  return bytes;
}

// Of integers, with everything but the addresses.
Convolution random_convolution(Random& random) {
  const auto order = random.pick({WeightOrder::ByFilter, WeightOrder::ByChannel, WeightOrder::Depthwise});
  const auto type = random.pick({ElementType::I8, ElementType::I8, ElementType::U8, ElementType::I16});
  const bool is_wide = type == ElementType::I16;
  const int64_t channels = random.one_in(4) ? 48 : random.between(1, random.pick({5, 40, 600}));
  const int64_t filters = order == WeightOrder::Depthwise ? channels : random.between(1, random.pick({20, 150}));
  const int64_t pixels = std::max<int64_t>(300'000 / channels / (order == WeightOrder::Depthwise ? 4 : filters + 8), 9);
  const int64_t height = random.between(1, 9);
  const int64_t pixel_bytes = (channels + random.pick({0, 0, 3})) * byte_size(type);
  const Axis columns = random_axis(random, pixels / height, pixel_bytes, order == WeightOrder::ByChannel);
  const Axis rows = random_axis(random, height, columns.size * pixel_bytes, order == WeightOrder::ByChannel);
  return {.image = {nullptr, rows, columns},
          .channels = channels,
          .input_encoding = {type, is_wide ? 0 : static_cast<int32_t>(random.between(-150, 200))},
          .order = order,
          .weight_stride = order == WeightOrder::ByFilter ? rows.taps * columns.taps * channels : filters,
          .filters = filters,
          .weight_encoding = random.pick<Encoding>({{}, {}, {ElementType::U8, 128}, {ElementType::I8, -256}}),
          .sums = {.type = is_wide ? ElementType::I64 : ElementType::I32, .stride = filters * (is_wide ? 8 : 4)}};
}

int64_t sum_of(const Convolution& c, int64_t pixel, int64_t filter) {
  const auto& [data, rows, columns] = c.image;
  const bool is_depthwise = c.order == WeightOrder::Depthwise;
  int64_t sum = 0;
  for (int64_t tap = 0; tap < rows.taps * columns.taps; ++tap) {
    const int64_t y = rows.position(pixel / columns.outputs, tap / columns.taps);
    const int64_t x = columns.position(pixel % columns.outputs, tap % columns.taps);
    if (!rows.holds(y) || !columns.holds(x)) continue;
    for (int64_t channel = is_depthwise ? filter : 0; channel < (is_depthwise ? filter + 1 : c.channels); ++channel) {
      const int64_t weight = c.order == WeightOrder::ByFilter
                                 ? filter * c.weight_stride + tap * c.channels + channel
                                 : (is_depthwise ? tap : channel) * c.weight_stride + filter;
      sum += (load_element(c.input_encoding.type, c.image.at(y, x), channel) - c.input_encoding.zero) *
             (load_element(c.weight_encoding.type, c.weights, weight) - c.weight_encoding.zero);
    }
  }
  return sum;
}

TEST_CASE("large convolutions give what plain loops do, on every kind of CPU") {
  Random random(1);
  for (int trial = 0; trial < 120; ++trial) {
    Convolution c = random_convolution(random);
    const Bytes image = random_bytes(random, c.image.rows.size * c.image.rows.byte_stride);
    const int64_t depth = c.image.rows.taps * c.image.columns.taps * c.channels;
    const Bytes weights = random_bytes(random, c.order == WeightOrder::Depthwise ? depth : depth * c.filters);
    c.image.data = image.data();
    c.weights = weights.data();

    const int64_t count = c.image.rows.outputs * c.image.columns.outputs * c.filters;
    Bytes expected(count * byte_size(c.sums.type));
    for (int64_t i = 0; i < count; ++i)
      store_element(c.sums.type, expected.data(), i, sum_of(c, i / c.filters, i % c.filters));
    for (const Kernels* kernels : available_kernels()) {
      INFO(std::string(kernels->name), ", trial ", trial);
      chosen_kernels() = kernels;
      Bytes sums(expected.size());
      c.sums.data = sums.data();
      convolve(c);
      REQUIRE((sums == expected));
    }
  }
}

}  // namespace
}  // namespace npu::emu
