// Expressions of any operations on any operands, such as no lowering makes and the IR allows.
#pragma once

#include <functional>

#include "runtime/fuzz/graph_maker.h"

namespace npu::fuzz {

ElementType any_type(GraphMaker& make, ir::Lane lane);

// The opcodes that take arguments and work in a lane, in order.
std::vector<ir::Opcode> operations_in(ir::Lane lane);

// Each of these appends to the operator's expression, and returns the new node.
ir::NodeId read_side(GraphMaker& make, ir::Operator& op, const ir::View& side);
ir::NodeId extreme_constant(GraphMaker& make, ir::Operator& op, ir::Lane lane);
ir::NodeId to_lane(ir::Operator& op, ir::NodeId x, ir::Lane lane);

// Applies `opcode` to `a`, in its lane. `operand` gives the other arguments that may be anything.
ir::NodeId apply_with_any_arguments(GraphMaker& make, ir::Operator& op, ir::Opcode opcode, ir::NodeId a,
                                    const std::function<ir::NodeId(ir::Lane)>& operand);

// Goes on from the operator's last node, in its lane. Sums keep most earlier values in the result.
void add_any_expression(GraphMaker& make, ir::Operator& op, int64_t steps);

// Spreads the last node over twice the range of a narrow type, so that every bit counts and not all results saturate.
ir::TensorId emit_as_any_type(GraphMaker& make, ir::Operator op);

}  // namespace npu::fuzz
