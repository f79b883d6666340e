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

// A flag that is set in a watched run.
struct IsWatched {
  bool operator==(const IsWatched&) const = default;
};

struct Parameter {
  std::string name;
  std::string_view type;  // In C++: the number's, or that of the elements pointed to.
  std::variant<ir::TensorId, Bytes, Number, IsWatched> value;  // Bytes are data packed for this step.
  enum Use { Constant, Read, Written } use = Constant;

  const Number* number() const { return std::get_if<Number>(&value); }
  bool is_pointer() const { return number() == nullptr && !std::holds_alternative<IsWatched>(value); }
};

struct Step {
  std::string name;                   // The operator's, as the model spells it.
  std::string_view kind;              // The template's name.
  std::vector<Parameter> parameters;  // The last is the output.
  std::string body;
  Grid grid;
  int64_t moved_bytes = 0;         // Read and written for one sample, without the constants.
  std::vector<ir::TensorId> made;  // The operators' outputs that are whole after it.
};

// The threads that share each step, and what they are given to do. Tiles are cut so that all of them are busy.
struct Crew {
  enum Kind { OneBlock, Gpu, Hopper } kind = Gpu;
  U32 threads = 1;
  U32 samples = 1;
  U32 registers =
      96;         // For each thread, as effort.h counts them. These leave room for enough warps to hide global memory.
  U32 bands = 1;  // In a pair, how many of its samples make one of the model's.
};

// The operators' steps in order, and then a copy to carry each state over to the next sample.
std::vector<Step> plan_steps(const ir::Graph& graph, const Crew& crew);

// Makes one step of a depthwise convolution and the pointwise one after it, wherever that pays.
std::vector<Step> join_pairs(const ir::Graph& graph, std::vector<Step> steps, const Crew& crew);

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

Step plan_contraction(const ir::Graph& graph, const ir::Operator& op, const Crew& crew);

Parameter tensor_parameter(const ir::Graph& graph, std::string name, ir::TensorId tensor);
Parameter number_parameter(std::string name, ir::Value value, ir::Lane lane = ir::Lane::I32);

// The most elements of `tensor` that one access can take from runs of `count`.
U32 access_width(const ir::Graph& graph, ir::TensorId tensor, int64_t count);

// Each chooses the template and its tiles, and packs any weights.
CoreCall plan_core(const ir::Graph& graph, const ir::Operator& op, const ir::Map& core, const Crew& crew);
CoreCall plan_core(const ir::Graph& graph, const ir::Operator& op, const ir::Contraction& core, const Crew& crew);
CoreCall plan_core(const ir::Graph& graph, const ir::Operator& op, const ir::Product& core, const Crew& crew);
CoreCall plan_core(const ir::Graph& graph, const ir::Operator& op, const ir::Pooling& core, const Crew& crew);
CoreCall plan_core(const ir::Graph& graph, const ir::Operator& op, const ir::Reduction& core, const Crew& crew);
CoreCall plan_gather(const ir::Graph& graph, const ir::Gather& core);
CoreCall plan_copy(const ir::Graph& graph, const plan::Copy& copy);

EpilogueCode write_epilogue(const ir::Graph& graph, const ir::Operator& op, size_t column_dimensions);

}  // namespace npu::cuda
