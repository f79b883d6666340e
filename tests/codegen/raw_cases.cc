// Sweeps written straight in the IR. They reach what it allows and no lowering yet makes: every opcode on extreme
// values, every core with every type, and windows that miss the input altogether.
#include "runtime/fuzz/random_core.h"
#include "runtime/fuzz/random_expression.h"
#include "tests/codegen/case_maker.h"

namespace npu::testing {
namespace {

using ir::Lane;
using ir::NodeId;
using ir::Opcode;

using fuzz::operations_in;
using fuzz::to_lane;

constexpr ElementType kTypes[] = {ElementType::I8,  ElementType::U8,   ElementType::I16, ElementType::I32,
                                  ElementType::F32, ElementType::BF16, ElementType::I64};
constexpr int kTypeCount = std::size(kTypes);
constexpr ir::Reducer kReducers[] = {ir::Reducer::Sum, ir::Reducer::Minimum, ir::Reducer::Maximum};

NodeId read(CaseMaker& make, ir::Operator& op, ir::TensorId id) { return read_side(make, op, make.whole(id)); }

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
    apply_with_any_arguments(make, op, opcode, a, operand);
  }
  make.output(make.emit(std::move(op), element_type(kLane)));
}

void conversions(CaseMaker& make) {
  const ElementType to = kTypes[make.index % kTypeCount];
  ir::Operator op = {.shape = {make.awkward_extent(300)}};
  to_lane(op, read(make, op, make.input({kTypes[make.index / kTypeCount], op.shape})), ir::lane_of(to));
  make.output(make.emit(std::move(op), to));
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
void emit_core(CaseMaker& make, ir::Operator op) {
  make.output(make.emit(op, element_type(op.expression[0].lane)));
  add_any_expression(make, op, 2);
  make.output(emit_as_any_type(make, std::move(op)));
}

ir::View any_image(CaseMaker& make, ElementType type, int64_t channels) {
  return make.whole(
      make.input({type, {make.random.between(1, 2), make.random.between(1, 7), make.random.between(1, 9), channels}}));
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

template <int kFirstFactors>
void contractions(CaseMaker& make) {
  const FactorTypes types = kFactors[kFirstFactors + make.index % 4];
  const int kind = make.index / 4;  // Dense, depthwise, grouped.
  const int64_t groups = kind == 0 ? 1 : kind == 1 ? make.awkward_extent(40) : 3;
  const int64_t depth = kind == 1 ? 1 : make.awkward_extent(20);
  const int64_t filters = groups * (kind == 1 ? 1 : make.awkward_extent(20));
  emit_core(make, any_contraction(make, any_image(make, types.input, groups * depth), types.weights, groups, filters));
}

void products(CaseMaker& make) {
  const FactorTypes types = kFactors[make.index / 2];
  const Shape shape = {make.random.between(1, 3), make.awkward_extent(40), make.awkward_extent(70)};
  emit_core(make, any_product(make, make.whole(make.input({types.input, shape})), types.weights, make.index % 2 == 1));
}

void poolings(CaseMaker& make) {
  emit_core(make, any_pooling(make, any_image(make, kTypes[make.index / 3], make.awkward_extent(40)),
                              kReducers[make.index % 3]));
}

void reductions(CaseMaker& make) {
  const Shape shape = {make.awkward_extent(9), make.awkward_extent(140),
                       make.index % 2 == 0 ? 1 : make.awkward_extent(40)};
  emit_core(make,
            reduction(make, make.whole(make.input({kTypes[make.index / 6], shape})), kReducers[make.index / 2 % 3]));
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
  const ir::TensorId indices = kind == 0   ? make.emit(widen, ElementType::I32)
                               : kind == 1 ? make.input(list)
                                           : make.constant(list, {-2, data.shape[1] + 1});
  const ir::TensorId input = kind != 2 && make.random.one_in(2) ? make.constant(data) : make.input(data);
  ir::Operator op = {.core = ir::Gather{make.whole(input), make.whole(indices)},
                     .shape = {data.shape[0], count, data.shape[2]}};
  op.expression.core(ir::lane_of(type));
  make.output(make.emit(std::move(op), type));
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
      op.core = ir::Reduction{make.whole(constant({2, 5, 19}))};
      op.expression.core();
      break;
    default:
      op.shape = {2, 3, 2, 1, 2, 3, 2, 3};
      const NodeId a = read(make, op, make.input({ElementType::I8, {2, 1, 2, 1, 1, 3, 1, 3}}));
      op.expression.apply(Opcode::Subtract, a, read(make, op, constant({1, 3, 1, 1, 2, 1, 2, 1})));
  }
  make.output(make.emit(std::move(op), ElementType::I16));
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
