// Sweeps through the lowerings. Scales are chosen so that results spread over their type: a saturated output would
// hide a wrong sum.
#include <algorithm>
#include <cmath>

#include "codegen/lower/quantized/operators.h"
#include "codegen/lower/sums.h"
#include "tests/codegen/case_maker.h"

namespace npu::testing {
namespace {

namespace quantized = lower::quantized;

using ir::TensorId;
using lower::Builder, lower::Factor;
using quantized::Activation;

const lower::Window kPointwise = {};

lower::Window padded_square(int64_t taps, int64_t stride = 1) {
  const lower::PaddedAxis axis = {{taps, stride, 1, (taps - 1) / 2}, taps / 2};
  return {axis, axis};
}

// Adds the operators of a quantized network to a case. They all have one element type.
class Network {
 public:
  Network(CaseMaker& maker, ElementType type) : make_(maker), type_(type) {}
  explicit Network(CaseMaker& maker) : Network(maker, maker.index % 5 == 4 ? ElementType::U8 : ElementType::I8) {}

  // From now on, results are 2^exponent times as large as would fill their type.
  void skew_scales(int exponent) { skew_ = exponent; }

  TensorId input(const Shape& shape) { return make_.input({type_, shape}, any_quantization()); }

  TensorId constant(const Shape& shape) {
    const TensorId id = make_.constant({type_, shape}, value_range(type_));
    make_.graph.tensors[id].quantization = any_quantization();
    return id;
  }

  TensorId convolution(TensorId x, int64_t count, const lower::Window& window, int64_t groups = 1) {
    const Shape shape = {count, window.rows.slide.taps, window.columns.slide.taps, make_.shape(x)[3] / groups};
    return layer(x, shape, [&](Builder& builder, const Factor& image, const Factor& weights) {
      return lower::convolve(builder, image, weights, window);
    });
  }

  TensorId depthwise(TensorId x, const lower::Window& window, int64_t multiplier = 1) {
    const int64_t channels = make_.shape(x)[3];
    return convolution(x, channels * multiplier, window, channels);
  }

  TensorId fully_connected(TensorId x, int64_t count) {
    return layer(x, {count, make_.shape(x).back()}, [](Builder& builder, const Factor& rows, const Factor& weights) {
      return lower::multiply_matrices(builder, rows, weights, true);
    });
  }

  TensorId average_pool(TensorId x, const lower::Window& window) {
    return apply(activated(quantization(x)), quantized::average_pool, read(x), window);
  }

  TensorId max_pool(TensorId x, const lower::Window& window) {
    return apply(activated(quantization(x)), quantized::max_pool, read(x), window);
  }

  TensorId add(TensorId a, TensorId b) {
    const float scale = std::ldexp(quantization(a).scale + quantization(b).scale, -skew_);
    return apply(activated({scale, any_quantization().zero_point}), quantized::add, read(a), read(b));
  }

  TensorId reshape(TensorId x, const Shape& shape) {
    return Builder(make_.graph, make_.fresh_name()).publish({x, shape}, make_.fresh_name(), quantization(x));
  }

  TensorId softmax(TensorId x, float beta = 1) {
    const Quantization to = type_ == ElementType::I16
                                ? Quantization{0x1p-15F, 0}
                                : Quantization{0x1p-8F, static_cast<int32_t>(value_range(type_).min)};
    return apply(result(to), quantized::softmax, read(x), beta);
  }

  quantized::Input read(TensorId x) const { return {lower::whole(make_.graph, x), quantization(x)}; }
  quantized::Result result(Quantization to) const { return {type_, to}; }

  // Calls `lowering(builder, operands..., to)`.
  template <typename Lowering, typename... Operands>
  TensorId apply(const quantized::Result& to, const Lowering& lowering, const Operands&... operands) {
    Builder builder(make_.graph, make_.fresh_name());
    const ir::View view = lowering(builder, operands..., to);
    return builder.publish(view, make_.fresh_name(), to.quantization);
  }

 private:
  Quantization quantization(TensorId id) const { return *make_.graph[id].quantization; }

  ElementType weight_type() const { return type_ == ElementType::I16 ? ElementType::I8 : type_; }

  int32_t near_middle(int64_t distance) {
    return value_range(weight_type()).min + 128 + make_.random.between(-distance, distance);
  }

  Quantization any_quantization() {
    const int32_t zero_point = make_.random.one_in(3) ? value_range(type_).min : near_middle(100);
    const float scale = static_cast<float>(make_.random.between(100, 999)) / 9000;
    return type_ == ElementType::I16 ? Quantization{scale / 256, 0} : Quantization{scale, zero_point};
  }

  quantized::Result activated(Quantization to) {
    return {type_, to,
            make_.random.pick({Activation::None, Activation::None, Activation::None, Activation::Relu,
                               Activation::Relu6, Activation::ReluMinus1To1})};
  }

  // The weights have `shape`, with the filters first.
  TensorId layer(TensorId x, const Shape& shape,
                 const std::function<ir::View(Builder&, const Factor&, const Factor&)>& take_sums) {
    const int64_t count = shape[0];
    const double typical_sum = 7000 * std::sqrt(element_count(shape) / count);
    const quantized::Result to = activated(any_quantization());
    const ir::View weights = {make_.constant({weight_type(), shape}, value_range(weight_type())), shape};
    quantized::SumScaling scaling = {std::vector<double>(make_.random.one_in(3) ? 1 : count)};
    for (double& each : scaling.factors)
      each = std::ldexp(40 / typical_sum, skew_) * make_.random.between(40, 160) / 100;
    const int32_t zero_point = near_middle(type_ == ElementType::U8 || make_.random.one_in(6) ? 5 : 0);
    const int64_t reach = skew_ < 0 ? value_range(ElementType::I32).max : std::llround(typical_sum);
    if (!make_.random.one_in(5)) scaling.bias = {make_.constant({ElementType::I32, {count}}, {-reach, reach}), {count}};
    return apply(to, [&](Builder& builder, const quantized::Result&) {
      const ir::View sums = take_sums(builder, {read(x).view, quantization(x).zero_point}, {weights, zero_point});
      return quantized::scale_sums(builder, sums, scaling, to);
    });
  }

  CaseMaker& make_;
  ElementType type_;
  int skew_ = 0;
};

Shape any_image(CaseMaker& make, int64_t channels) {
  return {make.random.pick({1, 1, 1, 2, 3}), make.awkward_extent(12), make.awkward_extent(19), channels};
}

// The stride may pass the window, and the window the input.
lower::PaddedAxis any_axis(CaseMaker& make, int64_t extent, bool dilates) {
  Random& random = make.random;
  ir::WindowAxis slide = {random.pick({1, 2, 3, 3, 3, 4, 5, 7}), random.pick({1, 1, 1, 2, 2, 3, 5}),
                          dilates ? random.pick({1, 1, 1, 2, 3}) : 1};
  if (random.one_in(2)) return lower::pad_same(slide, extent);
  if (random.one_in(2) && slide.reach() <= extent) return {slide};
  slide.pad_before = random.between(0, slide.reach() - 1);
  return {slide, std::max(random.between(0, slide.reach() - 1), slide.reach() - extent - slide.pad_before)};
}

lower::Window any_window(CaseMaker& make, TensorId x, bool dilates = true) {
  if (make.random.one_in(4)) return padded_square(3, make.random.between(1, 2));
  return {any_axis(make, make.shape(x)[1], dilates), any_axis(make, make.shape(x)[2], dilates)};
}

void convolution(CaseMaker& make) {
  Network net(make);
  const TensorId x = net.input(any_image(make, make.awkward_extent(make.index % 3 == 0 ? 4 : 36)));
  const lower::Window window = any_window(make, x);
  make.output(net.convolution(x, make.awkward_extent(66), window));
}

void pointwise(CaseMaker& make) {
  Network net(make);
  const TensorId x = net.input(any_image(make, make.awkward_extent(130)));
  make.output(net.convolution(x, make.awkward_extent(130), padded_square(1, make.index % 4 == 3 ? 2 : 1)));
}

void grouped(CaseMaker& make) {
  Network net(make);
  const int64_t groups = make.random.between(2, 5);
  const TensorId x = net.input(any_image(make, groups * make.awkward_extent(17)));
  const lower::Window window = any_window(make, x);
  make.output(net.convolution(x, groups * make.awkward_extent(17), window, groups));
}

void depthwise(CaseMaker& make) {
  Network net(make);
  const bool multiplies = make.index % 3 == 2;
  const TensorId x = net.input(any_image(make, make.awkward_extent(multiplies ? 17 : 130)));
  const lower::Window window = any_window(make, x);
  make.output(net.depthwise(x, window, multiplies ? make.random.pick({2, 3, 8}) : 1));
}

void fully_connected(CaseMaker& make) {
  Network net(make);
  const TensorId x = net.input({make.index % 2 == 0 ? 1 : make.awkward_extent(70), make.awkward_extent(700)});
  make.output(net.fully_connected(x, make.awkward_extent(140)));
}

void pooling(CaseMaker& make) {
  Network net(make);
  const Shape image = any_image(make, make.awkward_extent(70));
  const TensorId x = net.input(image);
  const lower::Window window =
      make.index % 3 == 0 ? lower::Window{{{image[1]}}, {{image[2]}}} : any_window(make, x, false);
  make.output(make.index % 2 == 0 ? net.average_pool(x, window) : net.max_pool(x, window));
}

void add(CaseMaker& make) {
  Network net(make);
  const Shape image = any_image(make, make.awkward_extent(70));
  const TensorId a = net.input(make.random.one_in(3) ? make.broadcast_from(image) : image);
  Shape other = make.index % 4 == 0 ? image : make.broadcast_from(image);
  if (make.index % 4 == 1) other.erase(other.begin(), other.begin() + make.random.between(1, 4));
  const TensorId b = make.index % 8 == 7 ? a : make.random.one_in(4) ? net.constant(other) : net.input(other);
  make.output(make.random.one_in(2) ? net.add(a, b) : net.add(b, a));
}

void softmax(CaseMaker& make) {
  Network net(make);
  const TensorId x = net.input({make.index % 2 == 0 ? 1 : make.awkward_extent(40), make.awkward_extent(140)});
  make.output(net.softmax(x, make.random.pick({1.0F, 1.0F, 0.1F, 0.5F, 3.0F, 40.0F})));
}

// Each case is one more of the lowerings, on 8 bits and then on 16.
void quantized_functions(CaseMaker& make) {
  const bool is_wide = make.index % 2 == 1;
  Network net(make, is_wide ? ElementType::I16 : ElementType::I8);
  const Shape shape = {make.awkward_extent(9), make.awkward_extent(70)};
  const quantized::Input x = net.read(net.input(shape));
  const auto other = [&] { return net.read(net.input(make.broadcast_from(shape))); };
  const auto scaled = [&](float factor) { return net.result({x.quantization.scale * factor, is_wide ? 0 : -7}); };
  const quantized::Result unit = net.result({is_wide ? 0x1p-15F : 0x1p-7F, 0});
  switch (make.index / 2) {
    case 0:
      return make.output(net.apply(scaled(1.7F), quantized::subtract, x, other()));
    case 1:
      return make.output(net.apply(scaled(5.3F), quantized::multiply, x, other()));
    case 2:
      return make.output(net.apply(scaled(0.6F), quantized::divide, x, other()));
    case 3:
      return make.output(net.apply(scaled(19.0F), quantized::squared_difference, x, other()));
    case 4:
      return make.output(net.apply(scaled(2.1F), quantized::prelu, x, other()));
    case 5:
      return make.output(net.apply(scaled(0.9F), quantized::leaky_relu, x, -0.3F));
    case 6:
      return make.output(net.apply(unit, quantized::tanh, x));
    case 7:
      return make.output(net.apply(scaled(0.8F), quantized::hard_swish, x));
    case 8:
      return make.output(net.apply(scaled(0.4F), quantized::mean, x, Shape{-1}));
    default:
      return make.output(is_wide ? net.softmax(net.fully_connected(x.view.tensor, 11))
                                 : net.apply(unit, quantized::l2_normalize, x));
  }
}

// Shifts to the left that wrap, shifts far to the right, and multipliers that vanish.
void extreme_scales(CaseMaker& make) {
  constexpr int kSkews[] = {-27, -23, -20, -15, 6, 9, 17, 30};
  Network net(make);
  const TensorId x = net.input({1, 3, 5, make.awkward_extent(17)});
  net.skew_scales(kSkews[make.index % std::size(kSkews)]);
  make.output(net.convolution(x, make.awkward_extent(33), kPointwise));
  make.output(net.depthwise(x, padded_square(2)));
  make.output(net.add(x, net.input(Shape(make.shape(x)))));
}

// One of the ways in which real networks branch and join. The result is an image again.
TensorId any_block(CaseMaker& make, Network& net, TensorId x) {
  const Shape image = make.shape(x);
  const int64_t count = make.awkward_extent(33);
  switch (make.random.between(0, 6)) {
    case 0:
      return net.add(x, net.convolution(net.convolution(x, count, padded_square(3)), image[3], padded_square(3)));
    case 1: {
      const TensorId shortcut = net.convolution(x, count, padded_square(1, 2));
      return net.add(shortcut, net.convolution(x, count, padded_square(3, 2)));
    }
    case 2:
      return net.add(
          net.convolution(net.depthwise(net.convolution(x, count, kPointwise), padded_square(3)), image[3], kPointwise),
          x);
    case 3: {
      const TensorId mean = net.average_pool(x, {{{image[1]}}, {{image[2]}}});
      return net.add(net.depthwise(x, padded_square(3)), mean);
    }
    case 4: {
      const TensorId y = net.max_pool(x, padded_square(2));
      return net.add(y, y);
    }
    case 5: {
      const TensorId y = net.reshape(net.depthwise(x, padded_square(3)), {image[0], image[3], image[1], image[2]});
      return net.add(y, net.constant(make.broadcast_from(make.shape(y))));
    }
    default:
      return net.convolution(net.depthwise(x, any_window(make, x)), count, kPointwise);
  }
}

void networks(CaseMaker& make) {
  Network net(make);
  TensorId x = net.input(any_image(make, make.awkward_extent(17)));
  for (int block = 0; block < 3; ++block) {
    x = any_block(make, net, x);
    if (make.random.one_in(3)) make.output(x);
  }
  const int64_t batch = make.shape(x)[0];
  const TensorId flat = net.reshape(x, {batch, element_count(make.shape(x)) / batch});
  if (make.random.one_in(2)) make.output(flat);
  const TensorId logits = net.fully_connected(flat, 10);
  make.output(logits);
  make.output(net.softmax(logits));
}

// Each has a tensor, or a single row or filter, that overflows an on-chip memory of the smallest NPU.
void large(CaseMaker& make) {
  Network net(make);
  const auto on = [&](const Shape& shape) { return net.input(shape); };
  switch (make.index) {
    case 0:
      return make.output(net.convolution(on({1, 150, 131, 3}), 17, padded_square(3)));
    case 1:
      return make.output(net.convolution(on({1, 4, 5, 257}), 130, padded_square(3)));
    case 2:
      return make.output(net.depthwise(on({1, 97, 95, 33}), padded_square(3, 2)));
    case 3:
      return make.output(net.convolution(on({1, 2, 17000, 17}), 3, padded_square(3)));
    case 4:
      return make.output(net.fully_connected(on({1, 300001}), 3));
    case 5:
      return make.output(net.fully_connected(on({2, 17}), 17001));
    case 6:
      return make.output(net.average_pool(on({1, 100, 101, 31}), {{{100}}, {{101}}}));
    case 7: {
      const TensorId x = on({1, 67, 65, 63});
      return make.output(net.add(x, net.max_pool(x, padded_square(2))));
    }
    default:
      return make.output(net.softmax(on({71, 1001})));
  }
}

void hostile_names(CaseMaker& make) {
  constexpr std::string_view kEndings[] = {"\n#error injected\n", "\"; @", "*/ @ /*",     "\\",
                                           "/../../escape",       "?\?/",  "%s{}$(x)`y`", {"\0\r\xff", 3}};
  Network net(make);
  make.output(net.softmax(net.convolution(net.input({1, 3, 3, 4}), 5, padded_square(3))));
  const std::string_view ending = kEndings[make.index % std::size(kEndings)];
  for (ir::Tensor& tensor : make.graph.tensors) tensor.name += ending;
  for (ir::Operator& op : make.graph.operators) op.sources[0] += ending;
}

constexpr Sweep kSweeps[] = {
    {"convolution", 30, convolution},
    {"pointwise", 12, pointwise},
    {"grouped", 10, grouped},
    {"depthwise", 24, depthwise},
    {"fully_connected", 14, fully_connected},
    {"pooling", 18, pooling},
    {"add", 16, add},
    {"softmax", 8, softmax},
    {"quantized_functions", 20, quantized_functions},
    {"extreme_scales", 8, extreme_scales},
    {"networks", 8, networks},
    {"large", 9, large},
    {"hostile_names", 8, hostile_names},
};

}  // namespace

std::span<const Sweep> lowered_sweeps() { return kSweeps; }

}  // namespace npu::testing
