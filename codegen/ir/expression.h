// The element-wise half of a fused operator: what happens to each result of its core on the way to memory.
//
// An expression is a list of nodes, each of which reads only earlier ones; the last is the result. Every operation is
// the function of the same name in support/arithmetic/scalar.h. Its arguments are in its own lane, unless noted.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "codegen/ir/value.h"

namespace npu::ir {

enum class Opcode : uint8_t {
  Core,      // The core's result for this element.
  Side,      // This element of side input number `value`, broadcast.
  Constant,  // `value`.

  // In every lane.
  Add,  // (a, b), as are all down to Equal.
  Subtract,
  Multiply,
  Divide,
  Minimum,
  Maximum,
  Less,
  Equal,
  Select,   // (condition, a, b)
  Clamp,    // (x, low, high), where the bounds are Constant nodes.
  Convert,  // (x) from another lane. It rounds to nearest with ties to even, saturates, and makes 0 of a NaN.
  Table,    // (i32 index): that entry of side input number `value`, with the index clamped to the table.

  // In i32 and i64.
  ShiftLeft,  // (x, count), as are the other shifts.
  ShiftRight,

  // In i32.
  ShiftLeftSaturating,
  ShiftRightRounding,
  MultiplyHigh,  // (a, b)
  DivideRounding,
  CountLeadingZeros,  // (x)
  Rescale,            // (x, multiplier, shift), where the shift lies in [-31, 31].
  RescaleOnce,        // The same.
  RescaleWide,        // The same, but x is an i64.

  // In f32.
  Floor,  // (x), as are the rest.
  Round,
  Exp,
  Sqrt,
};

constexpr int kOpcodeCount = static_cast<int>(Opcode::Sqrt) + 1;

std::string_view name(Opcode opcode);  // "multiply_high".
int arity(Opcode opcode);
bool works_in(Opcode opcode, Lane lane);

constexpr bool is_rescale(Opcode opcode) { return opcode >= Opcode::Rescale && opcode <= Opcode::RescaleWide; }

// What an opcode that has arguments, other than Convert and Table, makes of them.
Value compute(Opcode opcode, Lane lane, Value a, Value b = 0, Value c = 0);
Value convert(Value value, Lane from, Lane to);

using NodeId = int32_t;

struct Node {
  Opcode opcode = Opcode::Constant;
  std::array<NodeId, 3> arguments{};  // The first `arity(opcode)` count.
  Value value = 0;
  Lane lane = Lane::I32;  // Of its result.

  bool reads_side() const { return opcode == Opcode::Side || opcode == Opcode::Table; }

  // The same node in an expression where node i has become `new_ids[i]`.
  Node renumbered(std::span<const NodeId> new_ids) const;

  auto operator<=>(const Node&) const = default;
};

struct Expression {
  std::vector<Node> nodes;

  const Node& operator[](NodeId id) const { return nodes[id]; }
  NodeId result() const { return static_cast<NodeId>(nodes.size()) - 1; }
  std::optional<Value> constant_value(NodeId id) const;

  // Each of these appends a node and returns it.
  NodeId add(const Node& node);
  NodeId core(Lane lane = Lane::I32);
  NodeId side(int index, Lane lane = Lane::I32);
  NodeId constant(Value value, Lane lane = Lane::I32);
  NodeId apply(Opcode opcode, NodeId a, NodeId b = 0, NodeId c = 0);  // In the lane that its arguments imply.
  NodeId convert(NodeId x, Lane lane);
  NodeId clamp(NodeId x, Interval bounds);  // Of an integer.
  NodeId table(int side_index, NodeId index, Lane lane = Lane::I32);

  bool operator==(const Expression&) const = default;
};

}  // namespace npu::ir
