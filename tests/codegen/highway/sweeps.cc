#include "tests/codegen/highway/sweeps.h"

#include "codegen/lower/old_builder.h"
#include "support/base/format.h"
#include "tests/codegen/case_maker.h"

namespace npu::testing {
namespace {

using ir::Opcode;

ir::NodeId read(CaseMaker& make, ir::Operator& op, ir::TensorId id) {
  return lower::read_side(op, lower::whole(make.graph, id));
}

void emit(CaseMaker& make, ir::Operator op, ElementType type) {
  op.sources = {make.fresh_name()};
  op.output = make.graph.add({make.fresh_name(), {type, op.shape}});
  make.output(make.graph.operators.emplace_back(std::move(op)).output);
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
  if (random.one_in(3)) x = lower::apply_constant(op, Opcode::ShiftLeft, x, random.pick({1, 15, 16, 20, 23, 24}));

  const Shape parameters = {1, random.pick({1, 37})};
  const ir::NodeId multipliers = any_multipliers(make, op, parameters);
  const ir::NodeId shifts = read(make, op, make.constant({ElementType::I8, parameters}, kShifts[make.index / 3 % 6]));
  x = op.expression.apply(Opcode::Rescale, x, multipliers, shifts);
  x = lower::apply_constant(op, Opcode::Add, x, random.pick({-128, -128, -127, 0, 1, INT32_MAX}));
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

void tiling(CaseMaker& make) {
  const Layer layers[] = {
      {{1, 20, 24, 3}, 8, 3, 2, 1},       {{2, 9, 16, 1}, 3, 3, 1, 1},    {{1, 101, 100, 11}, 2, 3, 1, 1},
      {{1, 37, 48, 8}, 8, 3, 1, 8},       {{2, 37, 40, 8}, 8, 3, 2, 8},   {{1, 23, 18, 24}, 24, 5, 1, 24},
      {{1, 13, 11, 144}, 144, 3, 2, 144}, {{1, 7, 7, 70}, 70, 4, 1, 70},  {{3, 3, 3, 37}, 200, 1, 1, 1},
      {{1, 67, 33, 48}, 17, 1, 1, 1},     {{1, 1, 1, 301}, 129, 1, 1, 1}, {{1, 9, 9, 24}, 48, 3, 1, 24},
  };
  const Layer& layer = layers[make.index % std::size(layers)];
  Random& random = make.random;
  const ElementType type = random.pick({ElementType::I8, ElementType::U8});
  const Interval bytes = value_range(type);
  const Shape weights = {layer.filters, layer.taps, layer.taps, layer.input[3] / layer.groups};
  const ir::WindowAxis axis = {layer.taps, layer.stride, 1, layer.taps / 2};
  const ir::Contraction core = {lower::whole(make.graph, make.input({type, layer.input})),
                                lower::whole(make.graph, make.constant({type, weights}, bytes)),
                                axis,
                                axis,
                                layer.groups,
                                static_cast<int32_t>(random.between(bytes.min, bytes.max)),
                                static_cast<int32_t>(random.between(bytes.min, bytes.max))};
  const Shape shape = {layer.input[0], ceil_div(layer.input[1], layer.stride), ceil_div(layer.input[2], layer.stride),
                       layer.filters};

  ir::Operator op = lower::start_core(core, shape);
  const ir::NodeId biases = read(make, op, make.constant({ElementType::I32, {1, 1, 1, layer.filters}}, {-9999, 9999}));
  ir::NodeId x = op.expression.apply(Opcode::Add, 0, biases);
  x = op.expression.apply(Opcode::Add, x, read(make, op, make.input({ElementType::I8, make.broadcast_from(shape)})));

  // Every bit of a sum reaches the byte that is kept.
  x = lower::apply_constant(op, Opcode::Multiply, x, 1640531527);
  lower::apply_constant(op, Opcode::ShiftRightRounding, x, 24);
  emit(make, std::move(op), ElementType::I8);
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
std::vector<Case> tiling_cases(uint64_t seed) { return make_cases({"tilings", 12, tiling}, seed); }

}  // namespace npu::testing
