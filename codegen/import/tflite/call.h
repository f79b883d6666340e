// One use of an operator in a model: its operands, its options and what it is declared to make.
#pragma once

#include "codegen/import/tflite/tensors.h"
#include "codegen/import/tflite/variables.h"
#include "codegen/lower/quantized/scaling.h"

namespace npu::tflite {

namespace quantized = lower::quantized;

quantized::Activation convert(schema::Activation activation);

struct Call {
  const schema::Operator& op;
  Tensors& tensors;
  ir::Graph& graph;
  lower::Builder& builder;
  Variables& variables;
  std::map<int32_t, std::string>& handles;  // The variable that a resource tensor stands for.
  const ImportOptions& asked;
  bool trusts_declared_shapes = true;  // Not so once the user has changed an input's.

  int operand_count() const { return static_cast<int>(flatbuffers::VectorLength(op.inputs())); }
  int32_t operand(int position) const { return element(op.inputs(), position, "operand"); }
  bool has_operand(int position) const { return position < operand_count() && operand(position) != -1; }
  bool is_empty(int position) const;  // It has no elements, and so cannot be read.

  View input(int position) const;
  View input_like(int position, const View& other) const;  // Which has the same type.
  ElementType type(int position) const { return builder.type(input(position)); }

  // True of all integers of 8 and 16 bits, whose lack of a scale is then `Unsupported`.
  bool is_quantized(int position) const { return byte_size(type(position)) <= 2; }
  quantized::Input quantized_input(int position) const;

  // The stored values, but that each bool other than 0 is 1.
  View stored_input(int position) const;

  // Floats. Quantized operands, also those with a scale for each channel, are expanded.
  View real_input(int position) const;

  // Operands that must be known now: a list, and one number.
  std::vector<int64_t> integers(int position) const;
  int64_t integer(int position) const;

  // An operand that gives the result's extents along `axes`, or along all. Where an input of the model does so, the
  // declared extents are compiled in, and the input must repeat them.
  Shape extents(int position, std::optional<std::pair<size_t, size_t>> axes = std::nullopt) const;

  // An operand that the operator keeps its state in. Its shape follows the input's batch, which the user may change.
  View read_state(int position, const Shape& shape) const;
  void write_state(int position, const View& value) const;

  int result_count() const { return static_cast<int>(flatbuffers::VectorLength(op.outputs())); }
  int32_t output() const { return element(op.outputs(), 0, "result"); }
  ElementType result_type() const { return tensors.element_type(output()); }
  View real_zero() const;  // One element of the result's type and scale.
  quantized::Result result(schema::Activation activation = schema::Activation::NONE) const;

  // Where the file has no such table, every option has its default.
  template <typename Options>
  typename Options::NativeTableType options() const {
    typename Options::NativeTableType values;
    if (const Options* stored = op.options_as<Options>()) stored->UnPackTo(&values);
    return values;
  }
};

}  // namespace npu::tflite
