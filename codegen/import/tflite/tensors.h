// Turns a TFLite subgraph's tensors into the IR's, as operators ask for them by index.
//
// A tensor that makes no sense is an `Error`, and one of a kind that we lack is `Unsupported`.
#pragma once

#include <map>

#include "codegen/import/draft.h"
#include "codegen/lower/builder.h"
#include "support/tflite/container.h"

namespace npu::tflite {

using ir::View;

class Tensors {
 public:
  Tensors(ByteSpan file, const schema::Model& model, const schema::SubGraph& subgraph, ir::Graph& graph);

  // What the file declares. No two tensors have one name.
  const schema::Tensor& declared(int32_t index) const { return *element(subgraph_.tensors(), index, "tensor"); }
  const std::string& name(int32_t index) const;
  Shape shape(int32_t index) const;
  Shape signature(int32_t index) const;  // The shape, with -1 for each free dimension.
  ElementType element_type(int32_t index) const;
  ElementType expanded_type(int32_t index) const;  // The same for a constant, which may be stored in fewer bits.
  bool is_bool(int32_t index) const { return declared(index).type() == schema::TensorType::BOOL; }  // Held as u8.
  bool is_constant(int32_t index) const {
    return has_value(index) ? graph_[values_.at(index)].constant != nullptr : !stored(index).empty();
  }

  // One for all the elements, one for each position along `quantized_axis`, or none.
  std::vector<Quantization> quantizations(int32_t index) const;
  int32_t quantized_axis(int32_t index) const { return declared(index).quantization()->quantized_dimension(); }
  std::optional<Quantization> quantization(int32_t index) const;  // Unless it differs between channels.

  // Each tensor gets one value: from outside or from an operator that we lack, or else from an operator's lowering.
  bool can_arrive(int32_t index, const Shape& shape) const;  // The IR has that shape, and the declared type.
  ir::TensorId arrive(int32_t index, const Shape& shape);
  void define(int32_t index, lower::Builder& builder, const View& value);

  // Of a tensor that is stored or has a value by now.
  View read(int32_t index);
  bool has_value(int32_t index) const { return values_.contains(index); }
  std::vector<ir::TensorId> ids() const;  // Of all those that have a value.

 private:
  ByteSpan stored(int32_t index) const { return stored_bytes(file_, model_, declared(index).buffer(), name(index)); }
  TensorType verified(int32_t index, TensorType type) const;
  void expect_no_value(int32_t index) const;
  ir::TensorId add_constant(int32_t index);

  ByteSpan file_;
  const schema::Model& model_;
  const schema::SubGraph& subgraph_;
  ir::Graph& graph_;
  std::vector<std::string> names_;
  std::map<int32_t, ir::TensorId> values_;  // By the tensor's index.

  // By the buffer's index and the bytes that come of it, since tensors may share one.
  std::map<std::tuple<uint32_t, schema::TensorType, int64_t, const schema::Sparsity*>, std::shared_ptr<const Bytes>>
      contents_;
};

}  // namespace npu::tflite
