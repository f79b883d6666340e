#include "tests/codegen/highway/sweeps.h"

#include <utility>

#include "support/base/format.h"
#include "tests/codegen/case_maker.h"

namespace npu::testing {
namespace {

using ir::Opcode;

ir::NodeId read(CaseMaker& make, ir::Operator& op, ir::TensorId id) {
  op.sides.push_back(make.whole(id));
  return op.expression.side(static_cast<int>(op.sides.size()) - 1, ir::lane_of(make.graph[id].type.element));
}

ir::NodeId apply_constant(ir::Operator& op, Opcode opcode, ir::NodeId x, ir::Value constant) {
  return op.expression.apply(opcode, x, op.expression.constant(constant, op.expression[x].lane));
}

void emit(CaseMaker& make, ir::Operator op, ElementType type) { make.output(make.emit(std::move(op), type)); }

// Makes a byte that every bit of `x` reaches.
void scramble(ir::Operator& op, ir::NodeId x) {
  apply_constant(op, Opcode::ShiftRight, apply_constant(op, Opcode::Multiply, x, 1640531527), 24);
}

// Multipliers with few bits set make ties common.
ir::NodeId any_multipliers(CaseMaker& make, ir::Operator& op, const Shape& shape) {
  auto bytes = std::make_shared<Bytes>();
  for (int64_t i = 0; i < element_count(shape); ++i) {
    const auto any = static_cast<int32_t>(make.random.between(1 << 30, INT32_MAX));
    push(*bytes, make.random.pick<int32_t>({any, any, any & (7 << 28), 1 << 30, 1 << 30, INT32_MAX, 0}));
  }
  return read(make, op, make.graph.add({make.fresh_name(), {ElementType::I32, shape}, std::nullopt, bytes}));
}

void rescale(CaseMaker& make) {
  constexpr Interval kShifts[] = {{-4, -1}, {-31, -1}, {0, 0}, {-3, 2}, {-31, -30}, {-9, -7}};
  constexpr ElementType kInputs[] = {ElementType::I8, ElementType::I16, ElementType::I32};
  Random& random = make.random;
  ir::Operator op = {.shape = {61, 37}};
  ir::NodeId x = read(make, op, make.input({kInputs[make.index % 3], op.shape}));
  if (random.one_in(3)) x = apply_constant(op, Opcode::ShiftLeft, x, random.pick({1, 15, 16, 20, 23, 24}));

  const Shape parameters = {1, random.pick({1, 37})};
  const ir::NodeId multipliers = any_multipliers(make, op, parameters);
  const ir::NodeId shifts = read(make, op, make.constant({ElementType::I8, parameters}, kShifts[make.index / 3 % 6]));
  x = op.expression.apply(make.index % 4 == 3 ? Opcode::RescaleOnce : Opcode::Rescale, x, multipliers, shifts);
  x = apply_constant(op, Opcode::Add, x, random.pick({-128, -128, -127, 0, 1, INT32_MAX}));
  if (random.one_in(3)) op.expression.clamp(x, {random.pick({-128, -1, 0}), random.pick({6, 127, 1000})});
  emit(make, std::move(op), random.pick({ElementType::I8, ElementType::U8, ElementType::I32}));
}

struct Layer {
  Shape input;
  int64_t filters;
  int64_t taps;
  int64_t stride;
  int64_t groups;
};

constexpr int kLayerCount = 21;

// Each layer has bytes, then floats, and then one of the two 16-bit types.
ir::Operator start_layer(CaseMaker& make) {
  const Layer layers[kLayerCount] = {
      {{1, 20, 24, 3}, 8, 3, 2, 1},       {{2, 9, 16, 1}, 3, 3, 1, 1},    {{1, 101, 100, 11}, 2, 3, 1, 1},
      {{1, 37, 48, 8}, 8, 3, 1, 8},       {{2, 37, 40, 8}, 8, 3, 2, 8},   {{1, 23, 18, 24}, 24, 5, 1, 24},
      {{1, 13, 11, 144}, 144, 3, 2, 144}, {{1, 7, 7, 70}, 70, 4, 1, 70},  {{3, 3, 3, 37}, 200, 1, 1, 1},
      {{1, 67, 33, 48}, 17, 1, 1, 1},     {{1, 1, 1, 901}, 129, 1, 1, 1}, {{1, 9, 9, 24}, 48, 3, 1, 24},
      {{1, 12, 7, 40}, 42, 3, 1, 1},      {{1, 9, 8, 12}, 96, 3, 1, 2},   {{2, 31, 19, 40}, 40, 3, 1, 40},
      {{1, 17, 11, 33}, 33, 5, 1, 33},    {{1, 2, 3, 16}, 16, 5, 1, 16},  {{1, 15, 21, 20}, 20, 7, 2, 20},
      {{1, 11, 14, 5}, 24, 5, 1, 1},      {{1, 6, 6, 50}, 37, 1, 1, 1},   {{1, 4, 6, 50}, 56, 1, 1, 1},
  };
  const Layer& layer = layers[make.index % kLayerCount];
  const ElementType types[] = {make.random.pick({ElementType::I8, ElementType::U8}), ElementType::F32,
                               make.index % 4 == 0 ? ElementType::BF16 : ElementType::I16};
  const ElementType type = types[make.index / kLayerCount];
  const ElementType weight_type = type == ElementType::I16 ? ElementType::U8 : type;
  const Shape weights = {layer.filters, layer.taps, layer.taps, layer.input[3] / layer.groups};
  const ir::WindowAxis axis = {layer.taps, layer.stride, 1, layer.taps / 2};
  const auto any_zero = [&](ElementType of) {
    return byte_size(of) == 1 ? static_cast<int32_t>(make.any_value(of)) : 0;
  };
  const bool is_centred = byte_size(type) == 1 && layer.groups > 24;  // Then each weight fits an i8.
  const int32_t weight_zero = !is_centred ? any_zero(weight_type) : type == ElementType::U8 ? 128 : 0;
  const ir::Contraction core = {make.whole(make.input({type, layer.input})),
                                make.whole(make.constant({weight_type, weights})),
                                axis,
                                axis,
                                layer.groups,
                                any_zero(type),
                                weight_zero};
  return {.core = core,
          .shape = {layer.input[0], ceil_div(layer.input[1], layer.stride), ceil_div(layer.input[2], layer.stride),
                    layer.filters}};
}

void tiling(CaseMaker& make) {
  ir::Operator op = start_layer(make);
  const ir::Lane lane = ir::core_lane(make.graph, op.core);
  ir::NodeId x = op.expression.core(lane);
  x = op.expression.apply(Opcode::Add, x, read(make, op, make.constant({element_type(lane), {1, 1, 1, op.shape[3]}})));
  if (lane != ir::Lane::I32) {
    emit(make, std::move(op), element_type(lane));
    return;
  }
  x = op.expression.apply(Opcode::Add, x, read(make, op, make.input({ElementType::I8, make.broadcast_from(op.shape)})));
  scramble(op, x);
  emit(make, std::move(op), ElementType::I8);
}

// A layer of i8 with square windows. Its expression is the core, so far.
ir::Operator convolve(CaseMaker& make, ir::TensorId input, ir::TensorId weights, ir::WindowAxis axis, int32_t zero) {
  const Shape& from = make.shape(input);
  const auto extent = [&](int64_t of) { return (of + 2 * axis.pad_before - axis.reach()) / axis.stride + 1; };
  const int64_t groups = from[3] / make.shape(weights)[3];
  ir::Operator op = {.core = ir::Contraction{make.whole(input), make.whole(weights), axis, axis, groups, zero},
                     .shape = {from[0], extent(from[1]), extent(from[2]), make.shape(weights)[0]}};
  op.expression.core();
  return op;
}

void winograd(CaseMaker& make) {
  const std::pair<Shape, int64_t> layers[] = {{{1, 15, 31, 48}, 16}, {{2, 13, 13, 33}, 47}, {{1, 10, 10, 64}, 128},
                                              {{1, 17, 46, 40}, 32}, {{1, 24, 22, 97}, 80}, {{3, 6, 6, 70}, 61}};
  const auto& [shape, filters] = layers[make.index];
  const ir::TensorId input = make.input({ElementType::I8, shape});
  const ir::TensorId weights = make.constant({ElementType::I8, {filters, 3, 3, shape[3]}});
  const auto zero = static_cast<int32_t>(make.any_value(ElementType::I8));
  ir::Operator op = convolve(make, input, weights, {.taps = 3, .pad_before = (make.index + 1) % 3}, zero);
  scramble(op, op.expression.result());
  emit(make, std::move(op), ElementType::I8);
}

// All inputs are 254 or 255 above their zero point, and all weights are the same.
void winograd_limit(CaseMaker& make) {
  constexpr std::pair<int64_t, int64_t> kWeightsAndChannels[] = {{-128, 114}, {227, 64}, {-128, 115}, {228, 32}};
  const auto [weight, channels] = kWeightsAndChannels[make.index];
  ir::Operator highest = {.shape = {1, 8, 8, channels}};
  apply_constant(highest, Opcode::Maximum, read(make, highest, make.input({ElementType::I8, highest.shape})), 126);
  const ir::TensorId input = make.emit(std::move(highest), ElementType::I8);
  const ir::TensorId weights =
      make.constant({weight < 0 ? ElementType::I8 : ElementType::U8, {64, 3, 3, channels}}, {weight, weight});
  emit(make, convolve(make, input, weights, {.taps = 3, .pad_before = 1}, -128), ElementType::I32);
}

// Half of the time `skip` is added to the results, if it has their shape.
ir::TensorId end_link(CaseMaker& make, ir::Operator op, ir::TensorId skip) {
  ir::NodeId x = op.expression.result();
  if (make.shape(skip) == op.shape && make.random.one_in(2))
    x = op.expression.apply(Opcode::Add, x, read(make, op, skip));
  scramble(op, x);
  return make.emit(std::move(op), ElementType::I8);
}

ir::Operator start_link(CaseMaker& make, ir::TensorId input, int kind) {
  const Shape shape = make.shape(input);
  const auto layer = [&](int64_t filters, int64_t depth, ir::WindowAxis axis) {
    return convolve(make, input, make.constant({ElementType::I8, {filters, axis.taps, axis.taps, depth}}), axis, 5);
  };
  if (kind == 0) return layer(32, shape[3], {});
  if (kind == 1) return layer(shape[3], 1, {3, 1, 1, 1});
  if (kind == 2) return layer(shape[3], 1, {5, 2, 1, 2});
  if (kind == 3) return layer(32, shape[3], {1, 2});
  if (kind == 4) return layer(32, shape[3], {2, 1, 2, 1});
  ir::Operator op = {.shape = shape};
  if (kind == 5) {
    op.core = ir::Pooling{make.whole(input), {3, 1, 1, 1}, {3, 1, 1, 1}, ir::Reducer::Sum};
    op.expression.core();
  } else {
    const ir::NodeId gate = read(make, op, make.input({ElementType::I8, {1, 1, 1, shape[3]}}));
    op.expression.apply(Opcode::Multiply, read(make, op, input), gate);
  }
  return op;
}

void chain(CaseMaker& make) {
  const std::vector<int> chains[] = {{0, 2, 6}, {0, 1, 0, 1, 2, 0}, {1, 3, 4, 6, 0}, {0, 5, 6, 1, 0}, {4, 0, 2, 5, 3}};
  const Shape shape = make.index == 0 ? Shape{1, 301, 192, 4} : Shape{1, make.random.between(41, 90), 32, 32};
  ir::TensorId last = make.input({ElementType::I8, shape});
  ir::TensorId before = last;
  for (const int kind : chains[make.index])
    before = std::exchange(last, end_link(make, start_link(make, last, kind), before));
  make.output(last);
}

// Wide enough to be taken a vector of bytes at a time. The first windows of the second lie wholly in the padding.
void byte_pooling(CaseMaker& make) {
  const ir::TensorId input = make.input({make.index == 0 ? ElementType::I8 : ElementType::U8, {1, 9, 9, 125}});
  const ir::WindowAxis axis = {3, 2, 1, 3 * make.index};
  const ir::Reducer reducer = make.index == 0 ? ir::Reducer::Maximum : ir::Reducer::Minimum;
  ir::Operator op = {.core = ir::Pooling{make.whole(input), axis, axis, reducer}, .shape = {1, 5, 5, 125}};
  op.expression.core();
  emit(make, std::move(op), ElementType::I32);
}

// Bit i of the index says whether the side input has axis i.
void broadcast(CaseMaker& make) {
  ir::Operator op = {.shape = {9, 10, 11, make.index % 3 == 0 ? 24 : 40}};
  Shape side = op.shape;
  for (size_t axis = 0; axis < side.size(); ++axis) {
    if ((make.index >> axis & 1) == 0) side[axis] = 1;
  }
  const ir::NodeId x = read(make, op, make.input({ElementType::F32, op.shape}));
  op.expression.apply(Opcode::Subtract, x, read(make, op, make.input({ElementType::F32, side})));
  emit(make, std::move(op), ElementType::F32);
}

void emit_core(CaseMaker& make, ir::Core core, const Shape& shape, ElementType type) {
  ir::Operator op = {.core = std::move(core), .shape = shape};
  op.expression.core(ir::lane_of(type));
  emit(make, std::move(op), type);
}

// Repeats each run twice, and picks among them.
void runs(CaseMaker& make) {
  constexpr int64_t kLengths[] = {1, 3, 7, 9, 16, 31, 33, 64, 191};
  const int64_t length = kLengths[make.index];
  const ir::View input = make.whole(make.input({ElementType::U8, {5, 7, length}}));
  const Shape twice = {7, 5, 2, length};
  emit_core(make, ir::Move{{{input, Shape(4), twice, {length, 7 * length, 0, 1}}}}, twice, ElementType::U8);
  const ir::View picks = make.whole(make.constant({ElementType::I32, {9}}, {0, 6}));
  emit_core(make, ir::Gather{input, picks}, {5, 9, length}, ElementType::U8);
}

void port(CaseMaker& make) {
  constexpr ElementType kI8 = ElementType::I8;
  const Shape shape = {1, 11, 13, 37};
  const int64_t count = element_count(shape);
  const ir::TensorId input = make.input({kI8, shape});
  const auto pad = [&](ir::TensorId filling) {
    const ir::Move move = {{{{input, {count}}, {0}, {count}, {1}}, {make.whole(filling), {count}, {5}, {0}}}};
    emit_core(make, move, {count + 5}, kI8);
  };
  if (make.index == 0) {
    pad(make.constant({kI8, {1}}));
  } else if (make.index == 1) {
    pad(make.state({kI8, {1, 1, 1}}));
    emit_core(make, ir::Reduction{{input, {1, count, 1}}, ir::Reducer::Minimum}, {1, 1, 1}, kI8);
    make.graph.states.back().after = make.graph.outputs.back();
    make.graph.outputs.pop_back();
  } else if (make.index == 2) {
    const ir::View picks = make.whole(make.constant({ElementType::I32, {9}}, {0, 12}));
    emit_core(make, ir::Gather{{input, {11, 13, 37}}, picks}, {11, 9, 37}, kI8);
    emit_core(make, ir::Reduction{{input, {11, 13 * 37, 1}}}, {11, 1, 1}, ElementType::I32);
    emit_core(make, ir::Reduction{{input, {1, 11 * 13, 37}}}, {1, 1, 37}, ElementType::I32);
  } else if (make.index == 3) {
    ir::Operator op = {.shape = shape};
    const ir::NodeId index = apply_constant(op, Opcode::Add, read(make, op, input), 128);
    op.sides.push_back(make.whole(make.constant({kI8, {256}})));
    op.expression.table(1, index);
    emit(make, std::move(op), kI8);
  } else {  // A contraction reads the copy, so the input needs its 128 after all.
    pad(make.constant({kI8, {1}}));
    const ir::View row = {make.graph.outputs.back(), {1, 1, 1, count + 5}};
    emit_core(make, ir::Contraction{row, make.whole(make.constant({kI8, row.shape}))}, {1, 1, 1, 1}, ElementType::I32);
  }
}

// No element lies beyond zero, so that is each run's extreme. A division shows its sign.
void extreme(CaseMaker& make) {
  const bool wants_greatest = make.index % 2 == 0;
  ir::Operator zeros = {.shape = {50, 17 + 10 * make.index, 1}};
  const ir::NodeId x = read(make, zeros, make.input({ElementType::F32, zeros.shape}));
  const ir::NodeId signs = read(make, zeros, make.input({ElementType::F32, zeros.shape}));
  zeros.expression.apply(wants_greatest ? Opcode::Minimum : Opcode::Maximum, x,
                         apply_constant(zeros, Opcode::Multiply, signs, ir::from_float(0)));
  const ir::View runs = make.whole(make.emit(std::move(zeros), ElementType::F32));
  ir::Operator op = {.core = ir::Reduction{runs, wants_greatest ? ir::Reducer::Maximum : ir::Reducer::Minimum},
                     .shape = {50, 1, 1}};
  const ir::NodeId one = op.expression.constant(ir::from_float(1), ir::Lane::F32);
  op.expression.apply(Opcode::Divide, one, op.expression.core(ir::Lane::F32));
  emit(make, std::move(op), ElementType::F32);
}

// Just around a vector of runs, and around the stretch that is transposed at once.
void ordered_sum(CaseMaker& make) {
  constexpr std::pair<int64_t, int64_t> kSizes[] = {{15, 40}, {16, 16}, {17, 127}, {33, 128}, {23, 129}, {100, 389}};
  const auto [count, length] = kSizes[make.index];
  const ir::View input = make.whole(make.input({ElementType::F32, {count, length, 1}}));
  emit_core(make, ir::Reduction{input}, {count, 1, 1}, ElementType::F32);
}

// A map scales each gathered row, and in odd cases makes three of it. Between the two comes an operator that would take
// the memory of the gather's operands, if those were freed. Indices are often out of range.
void picked_rows(CaseMaker& make) {
  constexpr int64_t kRuns[] = {8, 17, 40, 64, 129, 300};
  const ElementType type = make.index % 3 == 0 ? ElementType::I8 : ElementType::I32;
  const auto halve = [&](const TensorType& result) {
    ir::Operator op = {.shape = result.shape};
    apply_constant(op, Opcode::ShiftRight, read(make, op, make.input({ElementType::I8, op.shape})), 1);
    return make.emit(std::move(op), result.element);
  };
  const int64_t run = kRuns[make.index];
  const ir::Gather core = {make.whole(halve({type, {3, 50, run}})), make.whole(halve({ElementType::I32, {23}}))};
  ir::Operator gather = {.core = core, .shape = {3, 23, run}};
  gather.expression.core();
  const ir::TensorId picked = make.emit(std::move(gather), type);
  const std::vector<std::string> sources = make.graph.operators.back().sources;
  const ir::TensorId between = halve({type, {3, 50, run}});

  ir::Operator op = {.shape = {3, 23, make.index % 2 == 0 ? 1 : 3, run}, .sides = {{picked, {3, 23, 1, run}}}};
  const ir::NodeId rows = op.expression.side(0);
  op.expression.apply(Opcode::Multiply, rows, read(make, op, make.input({type, {1, 23, op.shape[2], 1}})));
  emit(make, std::move(op), ElementType::I32);
  make.graph.operators.back().sources = sources;
  emit_core(make, ir::Reduction{make.whole(between)}, {3, 1, run}, ElementType::I32);
}

// A quantized addition, as TFLite's.
void addition(CaseMaker& make) {
  Random& random = make.random;
  ir::Operator op = {.shape = {256, 256}};
  const auto rescale_by = [&](ir::NodeId x, int64_t multiplier, int64_t shift) {
    const ir::NodeId factor = op.expression.constant(multiplier);
    return op.expression.apply(Opcode::Rescale, x, factor, op.expression.constant(shift));
  };
  const auto term = [&](const Shape& shape, int64_t multiplier, int64_t shift) {
    const ir::NodeId x = read(make, op, make.input({ElementType::I8, shape}));
    return rescale_by(
        apply_constant(op, Opcode::ShiftLeft, apply_constant(op, Opcode::Subtract, x, random.between(-128, 127)), 20),
        multiplier, shift);
  };
  const auto any_multiplier = [&] { return random.one_in(4) ? 1 << 30 : random.between(1 << 30, INT32_MAX); };
  const ir::NodeId a = term({256, 1}, 1 << 30, 0);
  const ir::NodeId b = term({1, 256}, any_multiplier(), -1 - make.index % 3);
  const ir::NodeId sum = op.expression.apply(make.index % 4 == 0 ? Opcode::Subtract : Opcode::Add, a, b);
  apply_constant(op, Opcode::Add, rescale_by(sum, any_multiplier(), -19), random.pick({-128, 3}));
  emit(make, std::move(op), ElementType::I8);
}

// Tables of bytes, with indices that start anywhere and may run past either end. Half are not an expression's last
// step.
void byte_table(CaseMaker& make) {
  const ElementType type = make.index % 2 == 0 ? ElementType::I8 : ElementType::U8;
  ir::Operator op = {.shape = {3, 1000}};
  ir::NodeId x =
      read(make, op, make.input({make.random.pick({ElementType::I8, ElementType::U8, ElementType::I32}), op.shape}));
  if (make.random.one_in(2))
    x = op.expression.clamp(x, {make.random.pick({-128, -7}), make.random.pick({60, 127, 128})});
  x = apply_constant(op, Opcode::Add, x, make.random.pick({0, 128, 37, -90}));
  op.sides.push_back(make.whole(make.constant({type, {make.random.pick({100, 256, 400})}})));
  x = op.expression.table(1, x);
  if (make.index % 4 >= 2) op.expression.apply(Opcode::Add, x, read(make, op, make.input({type, op.shape})));
  emit(make, std::move(op), type);
}

// The greatest products that there are, over more steps than 32 bits can hold.
void longest_sum(CaseMaker& make) {
  const Shape input = {1, 1, 5, 1031};
  ir::Operator lowest = {.shape = input};
  apply_constant(lowest, Opcode::Minimum, read(make, lowest, make.input({ElementType::I16, input})), INT16_MIN + 1);
  emit(make, std::move(lowest), ElementType::I16);
  const ir::Contraction core = {make.whole(make.graph.outputs.back()),
                                make.whole(make.constant({ElementType::U8, {3, 1, 1, input[3]}}, {255, 255}))};
  ir::Operator op = {.core = core, .shape = {1, 1, 5, 3}};
  op.expression.core(ir::Lane::I64);
  emit(make, std::move(op), ElementType::I64);
}

std::vector<Case> make_cases(const Sweep& sweep, uint64_t seed) {
  std::vector<Case> cases;
  for (int index = 0; index < sweep.count; ++index) {
    CaseMaker maker = {format("{}/{}", sweep.name, index), index, Random(seed << 32 | index)};
    sweep.make(maker);
    cases.push_back(std::move(maker).finish());
  }
  return cases;
}

}  // namespace

std::vector<Case> rescale_cases(uint64_t seed) { return make_cases({"rescales", 144, rescale}, seed); }
std::vector<Case> tiling_cases(uint64_t seed) { return make_cases({"tilings", 3 * kLayerCount, tiling}, seed); }
std::vector<Case> winograd_cases(uint64_t seed) { return make_cases({"winograd", 6, winograd}, seed); }
std::vector<Case> winograd_limit_cases() { return make_cases({"winograd_limits", 4, winograd_limit}, 1); }
std::vector<Case> chain_cases(uint64_t seed) { return make_cases({"chains", 5, chain}, seed); }
std::vector<Case> pooling_cases(uint64_t seed) { return make_cases({"byte_poolings", 2, byte_pooling}, seed); }
std::vector<Case> broadcast_cases(uint64_t seed) { return make_cases({"broadcasts", 16, broadcast}, seed); }
std::vector<Case> run_cases(uint64_t seed) { return make_cases({"runs", 9, runs}, seed); }
std::vector<Case> port_cases(uint64_t seed) { return make_cases({"ports", 5, port}, seed); }
std::vector<Case> extreme_cases(uint64_t seed) { return make_cases({"extremes", 4, extreme}, seed); }
std::vector<Case> ordered_sum_cases(uint64_t seed) { return make_cases({"ordered_sums", 6, ordered_sum}, seed); }
std::vector<Case> picked_row_cases(uint64_t seed) { return make_cases({"picked_rows", 6, picked_rows}, seed); }
std::vector<Case> table_cases(uint64_t seed) { return make_cases({"byte_tables", 24, byte_table}, seed); }
std::vector<Case> addition_cases(uint64_t seed) { return make_cases({"additions", 12, addition}, seed); }
Case longest_sum_case() { return make_cases({"longest_sum", 1, longest_sum}, 1).front(); }

}  // namespace npu::testing
