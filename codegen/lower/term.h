// Lets a lowering write an expression as a formula: `1.0F / (1.0F + exp(-x))`.
//
// Each operation appends a node to one operator's expression. A number beside a term becomes a constant in the term's
// lane. Nodes are appended in the order in which C++ evaluates them; `Builder` puts the result last.
#pragma once

#include <concepts>
#include <variant>

#include "codegen/ir/graph.h"

namespace npu::lower {

struct Term {
  const ir::Graph* graph = nullptr;
  ir::Operator* op = nullptr;
  ir::NodeId node = 0;

  ir::Lane lane() const { return (op->expression)[node].lane; }
};

// A term, or a number for which another argument gives the lane.
struct Operand {
  // NOLINTBEGIN(google-explicit-constructor): formulas mix the three freely.
  Operand(Term term) : value(term) {}
  Operand(std::integral auto number) : value(static_cast<int64_t>(number)) {}
  Operand(std::floating_point auto number) : value(static_cast<float>(number)) {}
  // NOLINTEND(google-explicit-constructor)

  std::variant<Term, int64_t, float> value;
};

// One of the arguments must be a term. The multiplier and the shift of a rescale are always i32.
Term apply(ir::Opcode opcode, Term x);
Term apply(ir::Opcode opcode, Operand a, Operand b);
Term apply(ir::Opcode opcode, Operand a, Operand b, Operand c);

Term convert(Term x, ir::Lane lane);  // Nothing, if it is there already.
Term look_up(const ir::View& table, Term index);

inline Term operator+(Operand a, Operand b) { return apply(ir::Opcode::Add, a, b); }
inline Term operator-(Operand a, Operand b) { return apply(ir::Opcode::Subtract, a, b); }
inline Term operator*(Operand a, Operand b) { return apply(ir::Opcode::Multiply, a, b); }
inline Term operator/(Operand a, Operand b) { return apply(ir::Opcode::Divide, a, b); }
inline Term operator<<(Term x, Operand count) { return apply(ir::Opcode::ShiftLeft, x, count); }
inline Term operator>>(Term x, Operand count) { return apply(ir::Opcode::ShiftRight, x, count); }
inline Term operator-(Term x) { return x * -1; }

inline Term minimum(Operand a, Operand b) { return apply(ir::Opcode::Minimum, a, b); }
inline Term maximum(Operand a, Operand b) { return apply(ir::Opcode::Maximum, a, b); }
inline Term less(Operand a, Operand b) { return apply(ir::Opcode::Less, a, b); }
inline Term equal(Operand a, Operand b) { return apply(ir::Opcode::Equal, a, b); }
inline Term select(Term condition, Operand a, Operand b) { return apply(ir::Opcode::Select, condition, a, b); }
inline Term clamp(Term x, Operand low, Operand high) { return apply(ir::Opcode::Clamp, x, low, high); }  // By numbers.
inline Term floor(Term x) { return apply(ir::Opcode::Floor, x); }
inline Term round(Term x) { return apply(ir::Opcode::Round, x); }
inline Term exp(Term x) { return apply(ir::Opcode::Exp, x); }
inline Term sqrt(Term x) { return apply(ir::Opcode::Sqrt, x); }

}  // namespace npu::lower
