// The operations that are written between their arguments. They bind as in C, and group from the left.
#pragma once

#include "codegen/ir/expression.h"

namespace npu::nir {

struct Infix {
  std::string_view spelling;
  ir::Opcode opcode;
  int precedence;
  bool is_mirrored = false;
};

inline constexpr Infix kInfixes[] = {
    {"==", ir::Opcode::Equal, 1},     {"<", ir::Opcode::Less, 2},        {">", ir::Opcode::Less, 2, true},
    {"<<", ir::Opcode::ShiftLeft, 3}, {">>", ir::Opcode::ShiftRight, 3}, {"+", ir::Opcode::Add, 4},
    {"-", ir::Opcode::Subtract, 4},   {"*", ir::Opcode::Multiply, 5},    {"/", ir::Opcode::Divide, 5},
};

}  // namespace npu::nir
