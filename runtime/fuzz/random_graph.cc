// A graph is a chain of layers with side branches. Most layers end as a network's do, in a bias, a rescale and a clamp,
// since that is what back ends tune for; the rest end in any expression at all. Each is emitted in steps, as an
// importer would, so that the passes have work to do.
//
// A layer that saturates would hide those before it, so the graph is run as it grows, and each rescale is fitted to the
// values that reach it.
#include "runtime/fuzz/random_graph.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "codegen/lower/movement.h"
#include "codegen/lower/real.h"
#include "codegen/reference/interpreter.h"
#include "runtime/fuzz/random_core.h"
#include "runtime/fuzz/random_expression.h"
#include "support/base/format.h"

namespace npu::fuzz {
namespace {

using ir::Lane;
using ir::View;
using lower::Builder;
using lower::Term;

constexpr ElementType kFactorTypes[] = {ElementType::I8, ElementType::I8,  ElementType::I8,  ElementType::I8,
                                        ElementType::U8, ElementType::I16, ElementType::F32, ElementType::BF16};

// Where most of a tensor's values lie.
struct Spread {
  double center = 0;
  double radius = 1;
};

class Grower {
 public:
  explicit Grower(GraphMaker make) : make_(std::move(make)), random_(make_.random) {}

  Case grow() && {
    const bool is_large = random_.one_in(kLargeRarity);
    View x = make_.whole(make_.input(is_large ? any_large_input() : any_small_input()));
    most_elements_ = std::max<int64_t>(2 * element_count(x.shape), 8192);
    for (int64_t layers = random_.between(1, is_large ? 3 : 5); layers > 0; --layers) {
      x = cut_down(add_layer(x));
      if (layers > 1 && random_.one_in(8)) add_output(x);
    }
    add_output(x);
    return std::move(make_).finish();
  }

 private:
  static constexpr int64_t kLargeRarity = 40;

  Builder builder() { return {make_.graph, make_.fresh_name()}; }

  TensorType any_small_input() {
    return {random_.pick(kFactorTypes),
            {random_.pick({1, 1, 1, 2}), random_.between(1, 9), random_.between(1, 11), make_.awkward_extent(66)}};
  }

  // Larger than a scratchpad: mostly the smallest, and now and then the largest.
  TensorType any_large_input() {
    const int64_t bytes = random_.one_in(12) ? 4400 << 10 : random_.pick({280, 280, 280, 1100}) << 10;
    const ElementType type = bytes > 1 << 20 ? ElementType::F32 : random_.pick(kFactorTypes);
    const int64_t channels = make_.awkward_extent(33);
    const int64_t width = random_.between(20, 300);
    return {type, {1, ceil_div(bytes / byte_size(type), channels * width), width, channels}};
  }

  void add_output(const View& x) { make_.output(builder().publish(x, make_.fresh_name())); }

  View add_layer(const View& x) {
    switch (random_.between(0, 13)) {
      case 0:
      case 1:
      case 2:
      case 3:
        return convolve(as_factor(x));
      case 4:
        return multiply(as_factor(x));
      case 5:
      case 6:
        return reduce(x);
      case 7:
        return add_residual(x);
      case 8:
        return apply_any_expression(x);
      case 9:
        return remember(x);
      case 10:
        return apply_function(x);
      default: {
        Builder moves = builder();
        return any_move(make_, moves, x, static_cast<MoveKind>(random_.between(0, kMoveKinds - 1)));
      }
    }
  }

  View with_rank(const View& x, size_t rank) {
    return x.shape.size() == rank && !random_.one_in(8)
               ? x
               : View{x.tensor, make_.any_factors(element_count(x.shape), rank)};
  }

  // Keeps the graph from growing layer after layer.
  View cut_down(View x) {
    while (element_count(x.shape) > most_elements_) {
      const auto longest = std::ranges::max_element(x.shape);
      Builder slices = builder();
      x = slice(slices, x, longest - x.shape.begin(),
                {0, std::max<int64_t>(*longest * most_elements_ / element_count(x.shape), 1)});
    }
    return x;
  }

  View as_factor(const View& x) {
    return std::ranges::count(kFactorTypes, make_.type(x)) > 0 ? x : requantize(x, random_.pick(kFactorTypes));
  }

  ElementType weights_for(const View& x) {
    return is_float(make_.type(x)) ? make_.type(x) : random_.pick({ElementType::I8, ElementType::I8, ElementType::U8});
  }

  View convolve(const View& x) {
    const View image = with_rank(x, 4);
    const int64_t channels = image.shape[3];
    const int64_t divisor = make_.any_factors(channels, 2)[0];
    const int64_t groups = random_.pick<int64_t>({1, 1, 1, channels, channels, divisor});
    const int64_t pixels = element_count(image.shape) / channels;
    const int64_t room = std::clamp<int64_t>(most_elements_ / pixels / groups, 1, 70);
    const int64_t filters =
        groups * (groups == channels && groups > 1 && !random_.one_in(5) ? 1 : make_.awkward_extent(room));
    return finish_layer(any_contraction(make_, image, weights_for(x), groups, filters), make_.type(x));
  }

  View multiply(const View& x) {
    constexpr int64_t kMostRows = 2048;  // There are up to 70 results for each row, and 70 weights for each column.
    const View matrices = with_rank(x, 3);
    if (matrices.shape[0] * std::max(matrices.shape[1], matrices.shape[2]) > kMostRows) return convolve(x);
    const ElementType weights = weights_for(x);
    return finish_layer(any_product(make_, matrices, weights, random_.one_in(2)), make_.type(x));
  }

  View reduce(const View& x) {
    const auto reducer = random_.pick({ir::Reducer::Sum, ir::Reducer::Minimum, ir::Reducer::Maximum});
    const bool pools = make_.type(x) != ElementType::I64 && random_.one_in(2);
    ir::Operator op = pools ? any_pooling(make_, with_rank(x, 4), reducer) : reduction(make_, with_rank(x, 3), reducer);
    if (reducer != ir::Reducer::Sum && random_.one_in(2)) return make_.whole(make_.emit(std::move(op), make_.type(x)));
    return finish_layer(std::move(op), make_.type(x));
  }

  View finish_layer(ir::Operator core, ElementType input_type) {
    const ElementType wide = element_type(core.expression.nodes.back().lane);
    const View results = make_.whole(make_.emit(std::move(core), wide));
    if (random_.one_in(5)) return apply_any_expression(results);
    return requantize(results, random_.one_in(5) ? random_.pick(kFactorTypes) : input_type);
  }

  View apply_any_expression(const View& x) {
    ir::Operator op = {.shape = x.shape};
    const ir::NodeId value = read_side(make_, op, x);
    if (random_.one_in(4)) to_lane(op, value, static_cast<Lane>(random_.between(0, 2)));
    add_any_expression(make_, op, random_.between(1, 4));
    return make_.whole(emit_as_any_type(make_, std::move(op)));
  }

  View add_residual(const View& x) {
    const ElementType type = make_.type(x);
    const View other = make_.operand({type, random_.one_in(3) ? make_.broadcast_from(x.shape) : x.shape});
    const int64_t zero = is_float(type) ? 0 : random_.between(-128, 127);
    const std::array multipliers = {random_.between(1 << 30, INT32_MAX), random_.between(1 << 30, INT32_MAX)};
    const auto sum = [&](Term a, Term b) {
      if (byte_size(type) > 1) return a + b;
      const Term left = apply(ir::Opcode::Rescale, (a - zero) << 20, multipliers[0], -1);
      return left + apply(ir::Opcode::Rescale, (b + zero) << 20, multipliers[1], -2);
    };
    return requantize(builder().map("sum", element_type(ir::lane_of(type)), sum, x, other), type);
  }

  View apply_function(const View& x) {
    const View real = make_.type(x) == ElementType::F32 ? x : requantize(x, ElementType::F32);
    Builder steps = builder();
    if (random_.one_in(2)) return softmax(steps, real, random_.between(0, std::ssize(x.shape) - 1));
    return steps.map("function", ElementType::F32, random_.pick({lower::logistic, lower::hard_swish}), real);
  }

  // Joins `x` with what it was for the last sample.
  View remember(const View& x) {
    const View before = make_.whole(make_.state({make_.type(x), x.shape}));
    Builder steps = builder();
    make_.graph.states.back().after = steps.publish(x, make_.fresh_name());
    return concatenate(steps, std::array{before, x}, random_.between(0, std::ssize(x.shape) - 1));
  }

  // A bias, a scale and a clamp that leave most results of `type` unsaturated.
  View requantize(const View& x, ElementType type) {
    const Lane lane = ir::lane_of(make_.type(x));
    const Spread spread = measure(x);
    const int64_t channels = random_.one_in(3) ? 1 : x.shape.back();
    const double reach = is_float(type) ? 4 : std::ldexp(1, 8 * std::min<int>(byte_size(type), 3) - 1);
    std::vector<ir::Value> biases(channels);
    std::vector<float> scales(channels);
    for (int64_t i = 0; i < channels; ++i) {
      biases[i] =
          ir::convert(ir::from_float(static_cast<float>(near(0.25) * spread.radius - spread.center)), Lane::F32, lane);
      scales[i] = static_cast<float>((1 + near(0.5)) * reach / spread.radius);
    }

    Builder steps = builder();
    const View bias = steps.constant("bias", {element_type(lane), {channels}}, biases);
    const View biased = steps.map("biased", element_type(lane), std::plus(), x, bias);
    const bool is_fixed_point = lane != Lane::F32 && ir::lane_of(type) == Lane::I32 && !random_.one_in(4);
    const View scaled =
        is_fixed_point ? rescale(steps, biased, scales) : multiply_floats(steps, biased, scales, ir::lane_of(type));

    const int64_t zero = byte_size(type) > 1 ? 0 : value_range(type).min + 128 + random_.between(-40, 40);
    const bool has_relu = random_.one_in(3);
    const auto activate = [&](Term y) {
      return has_relu ? clamp(y + zero, zero, zero + static_cast<int64_t>(reach * 0.75)) : y + zero;
    };
    return steps.map("activated", type, activate, scaled);
  }

  View rescale(Builder& steps, const View& x, std::span<const float> scales) {
    std::vector<ir::Value> multipliers;
    std::vector<ir::Value> shifts;
    for (const float scale : scales) {
      int shift = 0;
      multipliers.push_back(std::lround(std::ldexp(std::frexp(scale, &shift), 31)) + random_.between(0, 127));
      shifts.push_back(std::clamp(shift, -31, 7));
    }
    const ir::Opcode opcode = make_.type(x) == ElementType::I64 ? ir::Opcode::RescaleWide
                              : random_.one_in(4)               ? ir::Opcode::RescaleOnce
                                                                : ir::Opcode::Rescale;
    const View multiplier = steps.constant("multipliers", {ElementType::I32, {std::ssize(scales)}}, multipliers);
    const View shift = steps.constant("shifts", {ElementType::I8, {std::ssize(scales)}}, shifts);
    return steps.map(
        "scaled", ElementType::I32, [&](Term a, Term b, Term c) { return apply(opcode, a, b, c); }, x, multiplier,
        shift);
  }

  static View multiply_floats(Builder& steps, const View& x, std::span<const float> scales, Lane lane) {
    const auto scale = [&](Term a, Term factor) { return convert(convert(a, Lane::F32) * factor, lane); };
    return steps.map("scaled", element_type(lane), scale, x, steps.constant("scales", {std::ssize(scales)}, scales));
  }

  double near(double limit) { return limit * static_cast<double>(random_.between(-1000, 1000)) / 1000; }

  Spread measure(const View& x) {
    const ElementType type = make_.type(x);
    const ByteSpan bytes = probe(x.tensor);
    const int64_t count = element_count(x.shape);
    std::vector<float> values;
    for (int64_t i = 0; i < count; i += count / 256 + 1) {
      const float value =
          ir::to_float(ir::convert(ir::load_value(type, bytes.data(), i), ir::lane_of(type), Lane::F32));
      if (std::isfinite(value)) values.push_back(value);
    }
    if (values.empty()) return {};
    std::ranges::sort(values);
    const double low = values[values.size() / 10];
    const double high = values[values.size() - 1 - values.size() / 10];
    if (high - low < 1e-20) return {0, std::max(std::abs(low), 1.0) * 4};
    return {(low + high) / 2, high - low};
  }

  // What a tensor holds for one sample of any values.
  ByteSpan probe(ir::TensorId id) {
    const ir::Graph& graph = make_.graph;
    if (graph[id].constant) return *graph[id].constant;
    if (probes_.contains(id)) return probes_[id];
    const auto maker = std::ranges::find(graph.operators, id, &ir::Operator::output);
    if (maker != graph.operators.end())
      return probes_[id] = reference::interpret(graph, *maker, [&](ir::TensorId read) { return probe(read); });
    Bytes& bytes = probes_[id] = Bytes(graph[id].type.bytes());
    runtime::fill(graph[id].type.element, bytes, [&] { return make_.any_value(graph[id].type.element); });
    return bytes;
  }

  GraphMaker make_;
  Random& random_;
  int64_t most_elements_ = 0;
  std::map<ir::TensorId, Bytes> probes_;
};

}  // namespace

Case random_graph(uint32_t seed, uint32_t index) {
  return Grower({format("graph{}", index), Random(uint64_t{seed} << 32 | index)}).grow();
}

}  // namespace npu::fuzz
