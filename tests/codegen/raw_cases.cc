// Sweeps written straight in the IR. They reach what it allows and no lowering yet makes: every opcode on extreme
// values, every core with every type, and windows that miss the input altogether.
#include "tests/codegen/case_maker.h"

namespace npu::testing {
namespace {

using ir::Lane;
using ir::NodeId;
using ir::Opcode;

constexpr int kFirstOperation = static_cast<int>(Opcode::Add);
constexpr int kOperations = ir::kOpcodeCount - kFirstOperation;

constexpr ElementType kTypes[] = {ElementType::I8,  ElementType::U8,   ElementType::I16, ElementType::I32,
                                  ElementType::F32, ElementType::BF16, ElementType::I64};
constexpr int kTypeCount = std::size(kTypes);
constexpr ir::Reducer kReducers[] = {ir::Reducer::Sum, ir::Reducer::Minimum, ir::Reducer::Maximum};
constexpr Interval kShifts = {-31, 31};

ElementType any_type(CaseMaker& make, Lane lane = Lane::I32) {
  if (lane == Lane::I32) return kTypes[make.random.between(0, 3)];
  return lane == Lane::F32 && make.random.one_in(4) ? ElementType::BF16 : element_type(lane);
}

Lane last_lane(const ir::Operator& op) { return op.expression.nodes.back().lane; }

// The operations of a lane, in order.
std::vector<Opcode> operations_in(Lane lane) {
  std::vector<Opcode> opcodes;
  for (int i = 0; i < kOperations; ++i) {
    if (const auto opcode = static_cast<Opcode>(kFirstOperation + i); works_in(opcode, lane)) opcodes.push_back(opcode);
  }
  return opcodes;
}

ir::View view(const CaseMaker& make, ir::TensorId id) { return {id, make.shape(id)}; }

ir::TensorId emit(CaseMaker& make, ir::Operator op, ElementType type) {
  op.sources = {make.fresh_name()};
  op.output = make.graph.add({make.fresh_name(), {type, op.shape}});
  return make.graph.operators.emplace_back(std::move(op)).output;
}

NodeId read(CaseMaker& make, ir::Operator& op, ir::TensorId id) {
  op.sides.push_back(view(make, id));
  return op.expression.side(static_cast<int>(op.sides.size()) - 1, ir::lane_of(make.graph[id].type.element));
}

NodeId extreme_constant(CaseMaker& make, ir::Operator& op, Lane lane) {
  return op.expression.constant(make.extreme_value(element_type(lane)), lane);
}

NodeId to_lane(ir::Operator& op, NodeId x, Lane lane) {
  return op.expression[x].lane == lane ? x : op.expression.convert(x, lane);
}

NodeId any_shift(CaseMaker& make, ir::Operator& op) {
  if (make.random.one_in(3)) return op.expression.constant(make.any_value(kShifts));
  return read(make, op, make.constant({ElementType::I8, make.broadcast_from(op.shape)}, kShifts));
}

// Applies `opcode` to `a`, in its lane. `operand(lane)` gives the other arguments that may be anything.
template <typename Operand>
NodeId operation(CaseMaker& make, ir::Operator& op, Opcode opcode, NodeId a, const Operand& operand) {
  ir::Expression& expression = op.expression;
  const Lane lane = expression[a].lane;
  const auto number = [&](Interval range) {
    return expression.constant(ir::convert(make.any_value(range), Lane::I32, lane), lane);
  };
  std::array<NodeId, 3> arguments = {a};
  switch (opcode) {
    case Opcode::Clamp:
      arguments = {a, number(lane == Lane::F32 ? Interval{-3, 0} : Interval{-(1 << 30), 0}), number({0, 300})};
      break;
    case Opcode::Convert:
      return expression.convert(operand(static_cast<Lane>((static_cast<int>(lane) + make.random.between(1, 2)) % 3)),
                                lane);
    case Opcode::Table:
      op.sides.push_back(view(make, make.constant({any_type(make, lane), {make.random.pick({1, 17, 256, 300})}})));
      return expression.table(static_cast<int>(op.sides.size()) - 1, to_lane(op, a, Lane::I32), lane);
    case Opcode::Rescale:
    case Opcode::RescaleOnce:
      arguments = {a, operand(lane), any_shift(make, op)};
      break;
    case Opcode::RescaleWide:
      arguments = {operand(Lane::I64), a, any_shift(make, op)};
      break;
    case Opcode::ShiftLeft:
    case Opcode::ShiftRight:
    case Opcode::ShiftLeftSaturating:
    case Opcode::ShiftRightRounding:  // Most counts should shift something.
      arguments[1] = make.random.one_in(2) ? number({0, lane == Lane::I32 ? 31 : 63}) : operand(lane);
      break;
    default:
      for (int i = 1; i < arity(opcode); ++i) arguments[i] = operand(lane);
  }
  return expression.apply(opcode, arguments[0], arguments[1], arguments[2]);
}

// Each opcode three times: on whole lanes, with other operands of 8 bits, and with constant ones.
template <Lane kLane>
void opcodes(CaseMaker& make) {
  const Opcode opcode = operations_in(kLane).at(make.index / 3);
  const int variant = make.index % 3;
  ir::Operator op = {.shape = {7, 131}};
  const bool is_index = opcode == Opcode::Table && variant > 0;
  const NodeId a =
      to_lane(op, read(make, op, make.input({is_index ? kTypes[variant] : element_type(kLane), op.shape})), kLane);
  const auto operand = [&](Lane lane) {
    if (variant == 2) return extreme_constant(make, op, lane);
    return to_lane(op, read(make, op, make.input({variant == 0 ? element_type(lane) : ElementType::I8, op.shape})),
                   lane);
  };
  if (arity(opcode) == 2 && variant < 2) {
    op.expression.apply(opcode, a, operand(kLane));
  } else {
    operation(make, op, opcode, a, operand);
  }
  make.output(emit(make, std::move(op), element_type(kLane)));
}

void conversions(CaseMaker& make) {
  const ElementType to = kTypes[make.index % kTypeCount];
  ir::Operator op = {.shape = {make.awkward_extent(300)}};
  to_lane(op, read(make, op, make.input({kTypes[make.index / kTypeCount], op.shape})), ir::lane_of(to));
  make.output(emit(make, std::move(op), to));
}

// Goes on from the operator's last node. Sums keep every earlier value in the result.
void add_any_expression(CaseMaker& make, ir::Operator& op, int64_t steps) {
  const auto operand = [&](Lane lane) {
    if (make.random.one_in(4))
      return to_lane(op, static_cast<NodeId>(make.random.between(0, op.expression.result())), lane);
    if (make.random.one_in(4)) return extreme_constant(make, op, lane);
    const TensorType type = {any_type(make, lane), make.random.one_in(3) ? op.shape : make.broadcast_from(op.shape)};
    return read(make, op, make.random.one_in(2) ? make.input(type) : make.constant(type));
  };
  const Lane lane = last_lane(op);
  const std::vector<Opcode> choices = operations_in(lane);
  for (int64_t step = 0; step < steps; ++step) {
    const NodeId before = op.expression.result();
    const Opcode opcode = choices[make.random.between(0, std::ssize(choices) - 1)];
    const NodeId after = operation(make, op, opcode, make.random.one_in(4) ? operand(lane) : before, operand);
    if (!make.random.one_in(3)) op.expression.apply(Opcode::Add, after, before);
  }
}

// Spreads the last node over twice the range of a narrow type, so that every bit counts and not all results saturate.
ir::TensorId emit_as_any_type(CaseMaker& make, ir::Operator op) {
  constexpr int32_t kScrambler = 1640531527;
  const ElementType type = any_type(make, last_lane(op));
  if (!is_float(type) && byte_size(type) < 4) {
    ir::Expression& expression = op.expression;
    const NodeId last = expression.result();
    const NodeId scrambled = expression.apply(Opcode::Multiply, last, expression.constant(kScrambler));
    expression.apply(Opcode::ShiftRightRounding, scrambled, expression.constant(31 - 8 * byte_size(type)));
  }
  return emit(make, std::move(op), type);
}

// Chains of maps, each of which takes the last one's result under its own shape.
template <Lane kLane>
void expressions(CaseMaker& make) {
  Shape shape(make.random.between(1, 5));
  for (int64_t& extent : shape) extent = make.random.between(1, 4);
  shape[make.random.between(0, std::ssize(shape) - 1)] = make.awkward_extent(70);
  ir::TensorId x = make.input({any_type(make, kLane), shape});
  for (int64_t maps = make.random.between(1, 3); maps > 0; --maps) {
    ir::Operator op = {.shape = shape, .sides = {{x, shape}}};
    op.expression.side(0, kLane);
    add_any_expression(make, op, make.random.between(1, 4));
    x = emit_as_any_type(make, std::move(op));
    std::swap(shape.front(), shape.back());
  }
  make.output(x);
}

// Both the core's bare results, and an expression over them.
void emit_core(CaseMaker& make, const ir::Core& core, const Shape& shape) {
  ir::Operator op = {.core = core, .shape = shape};
  op.expression.core(core_lane(make.graph, core));
  make.output(emit(make, op, element_type(last_lane(op))));
  add_any_expression(make, op, 2);
  make.output(emit_as_any_type(make, std::move(op)));
}

ir::WindowAxis any_axis(CaseMaker& make) {
  Random& random = make.random;
  return {random.between(1, 4), random.between(1, 3), random.between(1, 3), random.between(0, 4)};
}

Shape any_image(CaseMaker& make, int64_t batch, int64_t channels) {
  return {batch, make.random.between(1, 7), make.random.between(1, 9), channels};
}

struct FactorTypes {
  ElementType input;
  ElementType weights;
};

// The first four have bytes on both sides.
constexpr FactorTypes kFactors[] = {
    {ElementType::I8, ElementType::I8},   {ElementType::U8, ElementType::I8},     {ElementType::I8, ElementType::U8},
    {ElementType::U8, ElementType::U8},   {ElementType::I16, ElementType::I8},    {ElementType::I16, ElementType::U8},
    {ElementType::F32, ElementType::F32}, {ElementType::BF16, ElementType::BF16},
};

int32_t any_zero_point(CaseMaker& make, ElementType type) {
  return byte_size(type) == 1 ? make.extreme_value(type) : 0;
}

template <int kFirstFactors>
void contractions(CaseMaker& make) {
  const FactorTypes types = kFactors[kFirstFactors + make.index % 4];
  const int kind = make.index / 4;  // Dense, depthwise, grouped.
  const int64_t batch = make.random.between(1, 2);
  ir::Contraction core = {.rows = any_axis(make), .columns = any_axis(make)};
  core.groups = kind == 0 ? 1 : kind == 1 ? make.awkward_extent(40) : 3;
  const int64_t depth = kind == 1 ? 1 : make.awkward_extent(20);
  const int64_t filters = core.groups * (kind == 1 ? 1 : make.awkward_extent(20));
  core.input = view(make, make.input({types.input, any_image(make, batch, core.groups * depth)}));
  core.weights = view(make, make.constant({types.weights, {filters, core.rows.taps, core.columns.taps, depth}}));
  core.input_zero = any_zero_point(make, types.input);
  core.weight_zero = any_zero_point(make, types.weights);
  emit_core(make, core, any_image(make, batch, filters));
}

void products(CaseMaker& make) {
  const FactorTypes types = kFactors[make.index / 2];
  const Shape shape = {make.random.between(1, 3), make.awkward_extent(40), make.awkward_extent(70)};
  const int64_t depth = make.awkward_extent(70);
  ir::Product core = {.transposed = make.index % 2 == 1};
  core.input = view(make, make.input({types.input, {shape[0], shape[1], depth}}));
  const TensorType weights = {types.weights,
                              core.transposed ? Shape{shape[0], shape[2], depth} : Shape{shape[0], depth, shape[2]}};
  core.weights = view(make, make.random.one_in(4) ? make.constant(weights) : make.input(weights));
  core.input_zero = any_zero_point(make, types.input);
  core.weight_zero = any_zero_point(make, types.weights);
  emit_core(make, core, shape);
}

void poolings(CaseMaker& make) {
  const int64_t batch = make.random.between(1, 2);
  const int64_t channels = make.awkward_extent(40);
  const ir::View input = view(make, make.input({kTypes[make.index / 3], any_image(make, batch, channels)}));
  const ir::Pooling core = {input, any_axis(make), any_axis(make), kReducers[make.index % 3]};
  emit_core(make, core, any_image(make, batch, channels));
}

void reductions(CaseMaker& make) {
  const Shape shape = {make.awkward_extent(9), make.awkward_extent(140),
                       make.index % 2 == 0 ? 1 : make.awkward_extent(40)};
  const ir::View input = view(make, make.input({kTypes[make.index / 6], shape}));
  emit_core(make, ir::Reduction{input, kReducers[make.index / 2 % 3]}, {shape[0], 1, shape[2]});
}

// Indices are often out of range.
void gathers(CaseMaker& make) {
  const ElementType type = kTypes[make.index % kTypeCount];
  const TensorType data = {
      type, {make.random.between(1, 3), make.awkward_extent(200), make.index % 2 == 0 ? 1 : make.awkward_extent(70)}};
  const int64_t count = make.awkward_extent(40);
  ir::Operator widen = {.shape = {count}};
  read(make, widen, make.input({ElementType::I8, {count}}));
  const TensorType list = {ElementType::I32, {count}};
  const int kind = make.index % 3;
  const ir::TensorId indices = kind == 0   ? emit(make, widen, ElementType::I32)
                               : kind == 1 ? make.input(list)
                                           : make.constant(list, {-2, data.shape[1] + 1});
  const ir::TensorId input = kind != 2 && make.random.one_in(2) ? make.constant(data) : make.input(data);
  ir::Operator op = {.core = ir::Gather{view(make, input), view(make, indices)},
                     .shape = {data.shape[0], count, data.shape[2]}};
  op.expression.core(ir::lane_of(type));
  make.output(emit(make, std::move(op), type));
}

// Graphs that are allowed, though no sensible model has them. Each leaves an input unread.
void oddities(CaseMaker& make) {
  make.input({ElementType::I8, {3}});
  ir::Operator op = {.shape = {2, 1, 19}};
  const auto constant = [&](const Shape& shape) { return make.constant({ElementType::I16, shape}, {-300, 300}); };
  switch (make.index) {
    case 0:
      op.expression.constant(-7);
      break;
    case 1:
      read(make, op, constant(op.shape));
      break;
    case 2:
      op.sides = {{make.input({ElementType::I16, {}}), {1, 1, 1}}};
      op.expression.side(0);
      break;
    case 3:
      op.core = ir::Reduction{view(make, constant({2, 5, 19}))};
      op.expression.core();
      break;
    default:
      op.shape = {2, 3, 2, 1, 2, 3, 2, 3};
      const NodeId a = read(make, op, make.input({ElementType::I8, {2, 1, 2, 1, 1, 3, 1, 3}}));
      op.expression.apply(Opcode::Subtract, a, read(make, op, constant({1, 3, 1, 1, 2, 1, 2, 1})));
  }
  make.output(emit(make, std::move(op), ElementType::I16));
}

template <Lane kLane>
Sweep opcode_sweep(std::string_view name) {
  return {name, 3 * static_cast<int>(operations_in(kLane).size()), opcodes<kLane>};
}

}  // namespace

std::span<const Sweep> raw_sweeps() {
  static const Sweep kSweeps[] = {
      opcode_sweep<Lane::I32>("opcodes"),
      opcode_sweep<Lane::I64>("i64_opcodes"),
      opcode_sweep<Lane::F32>("f32_opcodes"),
      {"conversions", kTypeCount * kTypeCount, conversions},
      {"expressions", 20, expressions<Lane::I32>},
      {"i64_expressions", 8, expressions<Lane::I64>},
      {"f32_expressions", 12, expressions<Lane::F32>},
      {"contractions", 12, contractions<0>},
      {"wide_contractions", 12, contractions<4>},
      {"products", 2 * std::size(kFactors), products},
      {"poolings", 3 * (kTypeCount - 1), poolings},
      {"reductions", 6 * kTypeCount, reductions},
      {"gathers", 3 * kTypeCount, gathers},
      {"oddities", 5, oddities},
  };
  return kSweeps;
}

}  // namespace npu::testing
