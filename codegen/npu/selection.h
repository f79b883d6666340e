// What the compiler learns from the ISA's description: which instruction computes what, and how much its fields hold.
// Nothing in the back end names an opcode, so a fork's instructions are selected as Pulse's are.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "codegen/ir/expression.h"
#include "codegen/npu/code.h"

namespace npu::backend {

// `operation` is spelled as `InstructionInfo::computes` is: "depthwise", "add(a, b)".
bool can_compute(const isa::Isa& isa, std::string_view operation);
const isa::InstructionInfo& select(const isa::Isa& isa, std::string_view operation);

// A constant as an instruction's operand holds it: a float is its bits, as a signed number.
std::optional<int64_t> as_operand(const ir::Node& node);

// Whether the node's two arguments can change places. A float minimum or maximum keeps a NaN in the first alone.
bool commutes(const ir::Node& node);

// An instruction whose pattern covers a node of an expression, and perhaps some beneath it.
struct Match {
  const isa::InstructionInfo* instruction = nullptr;
  std::array<std::optional<ir::NodeId>, 3> inputs;  // What `a`, `b` and `mask` stand for.
  std::vector<Argument> numbers;                    // The operands that took constants.
  std::optional<int> table;                         // A side input.
  int operations = 0;
  int constants = 0;
};

// For each node, the match that covers the most operations, and then the most constants.
std::vector<std::optional<Match>> match_patterns(const isa::Isa& isa, const ir::Expression& expression);

// What fits every instruction that the compiler may select.
struct Limits {
  explicit Limits(const isa::Isa& isa);

  int64_t window_span;  // Along any axis of an image or of its filters.
  int64_t row_elements;
  Interval zero_points;  // It also holds the negation of each.
  Interval multipliers;
  Interval input_shifts;  // Left or right.
  Interval output_shifts;
};

}  // namespace npu::backend
