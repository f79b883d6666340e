#include "codegen/ir/expression.h"

#include <iterator>

namespace npu::ir {
namespace {

constexpr unsigned bit(Lane lane) { return 1U << static_cast<unsigned>(lane); }

constexpr unsigned kI32 = bit(Lane::I32);
constexpr unsigned kI64 = bit(Lane::I64);
constexpr unsigned kF32 = bit(Lane::F32);
constexpr unsigned kAll = kI32 | kI64 | kF32;

struct OpcodeFacts {
  std::string_view name;
  int arity;
  unsigned lanes;
};

constexpr OpcodeFacts kOpcodes[] = {
    {"core", 0, kAll},
    {"side", 0, kAll},
    {"constant", 0, kAll},
    {"add", 2, kAll},
    {"subtract", 2, kAll},
    {"multiply", 2, kAll},
    {"divide", 2, kAll},
    {"minimum", 2, kAll},
    {"maximum", 2, kAll},
    {"less", 2, kAll},
    {"equal", 2, kAll},
    {"select", 3, kAll},
    {"clamp", 3, kAll},
    {"convert", 1, kAll},
    {"table", 1, kAll},
    {"shift_left", 2, kI32 | kI64},
    {"shift_right", 2, kI32 | kI64},
    {"shift_left_saturating", 2, kI32},
    {"shift_right_rounding", 2, kI32},
    {"multiply_high", 2, kI32},
    {"divide_rounding", 2, kI32},
    {"count_leading_zeros", 1, kI32},
    {"rescale", 3, kI32},
    {"rescale_once", 3, kI32},
    {"rescale_wide", 3, kI32},
    {"floor", 1, kF32},
    {"round", 1, kF32},
    {"exp", 1, kF32},
    {"sqrt", 1, kF32},
};
static_assert(std::size(kOpcodes) == kOpcodeCount);

}  // namespace

std::string_view name(Opcode opcode) { return kOpcodes[static_cast<size_t>(opcode)].name; }
int arity(Opcode opcode) { return kOpcodes[static_cast<size_t>(opcode)].arity; }
bool works_in(Opcode opcode, Lane lane) { return (kOpcodes[static_cast<size_t>(opcode)].lanes & bit(lane)) != 0; }

Node Node::renumbered(std::span<const NodeId> new_ids) const {
  Node node = {opcode, {}, value, lane};
  for (int i = 0; i < arity(opcode); ++i) node.arguments[i] = new_ids[arguments[i]];
  return node;
}

std::optional<Value> Expression::constant_value(NodeId id) const {
  if (nodes[id].opcode != Opcode::Constant) return std::nullopt;
  return nodes[id].value;
}

NodeId Expression::add(const Node& node) {
  nodes.push_back(node);
  return result();
}

NodeId Expression::core(Lane lane) { return add({Opcode::Core, {}, 0, lane}); }
NodeId Expression::side(int index, Lane lane) { return add({Opcode::Side, {}, index, lane}); }
NodeId Expression::constant(Value value, Lane lane) { return add({Opcode::Constant, {}, value, lane}); }
NodeId Expression::convert(NodeId x, Lane lane) { return add({Opcode::Convert, {x}, 0, lane}); }
NodeId Expression::table(int side_index, NodeId index, Lane lane) {
  return add({Opcode::Table, {index}, side_index, lane});
}

NodeId Expression::apply(Opcode opcode, NodeId a, NodeId b, NodeId c) {
  return add({opcode, {a, b, c}, 0, is_rescale(opcode) ? Lane::I32 : nodes[a].lane});
}

NodeId Expression::clamp(NodeId x, Interval bounds) {
  const NodeId low = constant(bounds.min, nodes[x].lane);
  const NodeId high = constant(bounds.max, nodes[x].lane);
  return apply(Opcode::Clamp, x, low, high);
}

}  // namespace npu::ir
