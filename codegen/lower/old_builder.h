// What lowerings share: appending the steps of one of the model's operators to a graph, under that operator's name.
#pragma once

#include <span>
#include <string_view>

#include "codegen/lower/lowerings.h"

namespace npu::lower {

class OldBuilder {
 public:
  OldBuilder(ir::Graph& graph, const Result& result) : graph_(graph), result_(result) {}

  // `role` ("bias") goes into the name of the new tensor.
  ir::View constant(std::string_view role, const TensorType& type, std::span<const int32_t> values);
  ir::View step(std::string_view role, ElementType type, ir::Operator op);

  // Appends the last step and the activation, and returns the result, which has `shape`.
  ir::TensorId finish(ir::Operator op, const Shape& shape);

 private:
  ir::TensorId append(ir::Operator op, ir::Tensor output);

  ir::Graph& graph_;
  const Result& result_;
};

// An operator whose expression so far is its core's result.
ir::Operator start_core(ir::Core core, const Shape& shape);

// A map over `input` whose expression so far is that input.
ir::Operator start_map(const ir::View& input);

// Each of these appends to the operator's expression, and returns the new node.
ir::NodeId read_side(ir::Operator& op, const ir::View& side);
ir::NodeId apply_constant(ir::Operator& op, ir::Opcode opcode, ir::NodeId x, int32_t constant);
ir::NodeId rescale(ir::Operator& op, ir::NodeId x, Multiplier multiplier);

ir::View whole(const ir::Graph& graph, ir::TensorId id);

}  // namespace npu::lower
