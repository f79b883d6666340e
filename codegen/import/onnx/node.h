// One node of the model, as a lowering sees it: values for its inputs, its attributes, and a builder in its name.
#pragma once

#include "codegen/import/draft.h"
#include "codegen/import/onnx/coding.h"
#include "support/base/diagnostic.h"

namespace npu::onnx {

class Scope;

namespace proto {
class Attribute;
class Graph;
class Node;
}  // namespace proto

class Node {
 public:
  Node(Scope& scope, const proto::Node& source);

  Builder builder;
  std::vector<Value> later_outputs;  // A lowering returns the first, and leaves the others here.

  // A lowering may change these, and pass the node on to another.
  std::string kind;  // "Conv", or with a domain "com.microsoft.QGemm".
  int64_t opset;
  std::vector<std::optional<Value>> inputs;

  size_t output_count() const;

  bool has_input(size_t index) const { return index < inputs.size() && inputs[index]; }
  const Value& input(size_t index) const;
  ElementType input_type(size_t index) const { return builder.type(input(index)); }
  std::vector<Value> inputs_of_one_type(size_t first = 0) const;  // From that one on. None may be left out.
  std::vector<Value> operands(size_t count) const;                // The same, where there must be so many.

  // The elements of an input that must be constant. `what` ("a shape") names it if it is not.
  Shape known_integers(size_t index, std::string_view what);
  std::vector<float> known_floats(size_t index, std::string_view what);

  // A list that is an attribute in early opsets, and an input in later ones.
  std::optional<Shape> list(std::string_view attribute, size_t index);

  // Attributes. Without a default, a missing one is an error; a missing list is empty.
  bool has(std::string_view attribute) const;
  int64_t integer(std::string_view attribute, std::optional<int64_t> otherwise = std::nullopt) const;
  bool flag(std::string_view attribute, bool otherwise = false) const { return integer(attribute, otherwise) != 0; }
  float real(std::string_view attribute, float otherwise) const;
  Shape integers(std::string_view attribute) const;
  std::vector<float> reals(std::string_view attribute) const;
  std::vector<std::string> texts(std::string_view attribute) const;
  Value tensor(std::string_view attribute);  // Dense or sparse.
  const proto::Graph& graph(std::string_view attribute) const;

  // A text that is one of `choices`, of which the first is the default. Any other is `Unsupported`.
  std::string_view choice(std::string_view attribute, std::initializer_list<std::string_view> choices) const;

  // The node that makes the first input, if it is of that kind and this is the only reader. A lowering can then do that
  // node's work again in a better way, and the first attempt is dropped as dead.
  std::optional<Node> private_maker(std::initializer_list<std::string_view> kinds) const;

  // For an input that gives the result's shape at run time: the declared shape, which the input is then held to.
  std::optional<Shape> shape_required_of(size_t index);

 private:
  const proto::Attribute* find(std::string_view attribute, int type) const;
  View known(size_t index, std::string_view what);

  Scope& scope_;
  const proto::Node& source_;
};

std::string kind_of(const proto::Node& node);

}  // namespace npu::onnx
