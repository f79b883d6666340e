// Gives meaning to the right-hand side of one statement.
//
// As much as can be is one operator: a core, and an expression over it and other tensors. So a printed operator reads
// back as itself. A word that needs a whole tensor, or a second core, first gets an operator of its own.
#pragma once

#include <map>
#include <variant>

#include "codegen/lower/builder.h"
#include "codegen/text/arguments.h"
#include "codegen/text/contents.h"

namespace npu::nir {

using Scope = std::map<std::string, ir::TensorId>;

// An unknown name is a `Fault`.
ir::TensorId find_tensor(const Scope& scope, const Syntax& name);

class Formula {
 public:
  // Operations on whole numbers alone. They are in i32 until they meet another lane, which they take as a number does.
  struct Arithmetic {
    ir::NodeId node = 0;
  };

  using Operand = std::variant<Number, Arithmetic, ir::View, ir::NodeId>;

  // The tensors between its steps get names that start with `name`.
  Formula(ir::Graph& graph, const Scope& scope, const std::string& name);

  void bind(const Syntax& binding);

  // A new tensor that holds the value. `over` is the shape of the operator's results, where nothing else gives that.
  ir::TensorId define(const Syntax& syntax, const Declared& declared, const Shape& over);

  //===-- For the words -----------------------------------------------------===//

  lower::Builder& builder() { return builder_; }
  ir::View tensor(const Syntax& syntax);
  lower::Term term(const Syntax& syntax);
  ir::NodeId core(ir::Core core, Shape shape);

 private:
  struct CoreCall {
    ir::Operator op;  // With no expression yet.
    ElementType type = ElementType::I32;
    std::optional<ir::View> stored;
  };

  Operand evaluate(const Syntax& syntax);
  Operand evaluate_chain(std::span<const Syntax>& rest, int least_precedence);
  Operand evaluate_call(const Syntax& call, Arguments& arguments);
  Operand apply(ir::Opcode opcode, std::span<const Operand> operands);
  ir::NodeId convert(const Operand& operand, ir::Lane lane);
  ir::NodeId look_up(Arguments& arguments);

  std::optional<ir::Lane> lane_of(const Operand& operand) const;
  ElementType type_of(const Operand& operand) const;
  ir::NodeId node_of(const Operand& operand, ir::Lane lane_of_a_number);
  ir::NodeId redo_in(ir::Lane lane, ir::NodeId arithmetic);
  ir::NodeId add(const ir::Node& node);
  ir::Value side_index(const ir::View& view);

  ir::TensorId store(const Operand& value, const Declared& declared, const Shape& over);
  Shape shape_of(const ir::Operator& op) const;
  void place_cores(ir::Operator& op, ElementType type);

  ir::Graph& graph_;
  const Scope& scope_;
  std::string name_;
  lower::Builder builder_;
  ir::TensorId first_new_tensor_;
  std::map<std::string_view, Operand> bindings_;
  ir::Operator all_;  // Every node and side input so far. The value of a Core node is its place in `cores_`.
  std::vector<CoreCall> cores_;
};

// What a call can name, besides the expressions' own operations.
struct Word {
  std::string_view name;
  Formula::Operand (*evaluate)(Formula&, Arguments&);
};

std::span<const Word> core_words();       // Each is one core, as the IR defines it.
std::span<const Word> composite_words();  // Each calls a lowering.

}  // namespace npu::nir
