// The types that a model declares for its tensors, with their free dimensions filled in.
//
// A free dimension is unknown, or has a symbol such as "batch". The user's shapes give values to symbols first. An
// input's leading dimension that is still free then becomes 1, and so do the others with its symbol.
#pragma once

#include <map>
#include <string>

#include "support/data/tensor_type.h"

namespace npu::onnx {

namespace proto {
class Declaration;
class Graph;
}  // namespace proto

class Declarations {
 public:
  // `inputs` are those of the graph's that have no initializer.
  Declarations(const proto::Graph& graph, const std::vector<const proto::Declaration*>& inputs,
               const std::map<std::string, Shape>& given_shapes);

  int64_t element_of(const std::string& name) const;              // ONNX's number for it, or 0.
  std::optional<TensorType> find(const std::string& name) const;  // If all of it is known, and supported.

  // A dimension that is still free is an error, which shows what to give.
  Shape shape_of_input(const proto::Declaration& input) const;

 private:
  void bind_symbols(const proto::Declaration& declaration, const Shape& shape);
  std::optional<Shape> known_extents(const proto::Declaration& declaration) const;  // With -1 where free.

  const std::map<std::string, Shape>& given_shapes_;
  std::map<std::string, const proto::Declaration*> by_name_;
  std::map<std::string, int64_t> symbols_;
};

}  // namespace npu::onnx
