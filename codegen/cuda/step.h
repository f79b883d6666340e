// A step is one call of a template in codegen/cuda/kernels, wrapped in a generated function. Most operators are one
// step, and a move is one for each piece.
//
// Shapes are compiled into the function. Tensors and numbers are its parameters, so many steps can share it.
#pragma once

#include <string>
#include <variant>
#include <vector>

#include "codegen/cuda/kernels/grid.h"
#include "codegen/ir/graph.h"
#include "codegen/plan/copies.h"

namespace npu::cuda {

struct Number {
  ir::Value value = 0;
  ir::Lane lane = ir::Lane::I32;

  bool operator==(const Number&) const = default;
};

struct Parameter {
  std::string name;
  std::string_view type;                            // In C++: the number's, or that of the elements pointed to.
  std::variant<ir::TensorId, Bytes, Number> value;  // Bytes are data packed for this step.
  bool is_written = false;

  const Number* number() const { return std::get_if<Number>(&value); }
};

struct Step {
  std::string name;                   // The operator's, as the model spells it.
  std::string_view kind;              // The template's name.
  std::vector<Parameter> parameters;  // The last is the output.
  std::string body;
  Grid grid;
  int64_t moved_bytes = 0;  // Read and written for one sample, without the constants.
  bool ends_operator = false;

  ir::TensorId output() const { return std::get<ir::TensorId>(parameters.back().value); }
};

enum class Tiles {
  Small,   // One sample keeps a whole block busy.
  Large,   // The fewest instructions.
  Staged,  // Large, or where it pays, those of kernels/staged.cuh.
};

// The operators' steps in order, and then a copy to carry each state over to the next sample.
std::vector<Step> plan_steps(const ir::Graph& graph, Tiles tiles);

// The rest is what steps are made from.

// kind<shape>(work, parameters..., epilogue or output)
struct CoreCall {
  std::string_view kind;
  std::string shape;  // The source of one of the structs in kernels/shapes.h.
  std::vector<Parameter> parameters;
  Grid grid;
  size_t column_dimensions = 1;  // How many of the operator's last dimensions the template sees as its columns.
};

// The statements that define `epilogue`, and the side inputs and constants that they read.
struct EpilogueCode {
  std::string statements;
  std::vector<Parameter> parameters;
};

Parameter tensor_parameter(const ir::Graph& graph, std::string name, ir::TensorId tensor);
Parameter number_parameter(std::string name, ir::Value value, ir::Lane lane = ir::Lane::I32);

// The most elements of `tensor` that one access can take from runs of `count`.
U32 access_width(const ir::Graph& graph, ir::TensorId tensor, int64_t count);

// Each chooses the template and its tiles, and packs any weights.
CoreCall plan_core(const ir::Graph& graph, const ir::Operator& op, const ir::Map& core, Tiles tiles);
CoreCall plan_core(const ir::Graph& graph, const ir::Operator& op, const ir::Contraction& core, Tiles tiles);
CoreCall plan_core(const ir::Graph& graph, const ir::Operator& op, const ir::Product& core, Tiles tiles);
CoreCall plan_core(const ir::Graph& graph, const ir::Operator& op, const ir::Pooling& core, Tiles tiles);
CoreCall plan_core(const ir::Graph& graph, const ir::Operator& op, const ir::Reduction& core, Tiles tiles);
CoreCall plan_gather(const ir::Graph& graph, const ir::Gather& core);
CoreCall plan_copy(const ir::Graph& graph, const plan::Copy& copy);

EpilogueCode write_epilogue(const ir::Graph& graph, const ir::Operator& op, size_t column_dimensions);

}  // namespace npu::cuda
