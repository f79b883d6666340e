// All that is known of a model's tensors while its nodes are lowered.
#pragma once

#include <set>
#include <unordered_map>

#include "codegen/import/onnx/declarations.h"
#include "codegen/import/onnx/layout.h"
#include "codegen/import/onnx/tensors.h"
#include "codegen/import/onnx/wiring.h"
#include "codegen/import/options.h"

namespace npu::onnx {

namespace proto {
class Model;
}

class Scope {
 public:
  Scope(const proto::Model& model, const std::string& path, const ImportOptions& options, ir::Graph& graph);

  Builder builder(const std::string& source) { return {graph_, source, transposes_}; }
  int64_t opset() const { return opset_; }  // Of ONNX's own domain.
  const Wiring& wiring() const { return wiring_; }
  const Declarations& declarations() const { return declarations_; }
  const std::vector<const proto::Declaration*>& inputs() const { return inputs_; }  // Without the initialized ones.
  ExternalData& files() { return files_; }

  // A tensor has no value if it comes from a node that could not be lowered, and its type is not declared.
  bool has_value(const std::string& name) const { return values_.contains(name) || initializers_.contains(name); }
  bool is_constant(const std::string& name);
  const Value& value(const std::string& name);  // An initializer is read when it is first asked for.
  void bind(const std::string& name, const Value& value) { values_.insert_or_assign(name, value); }

  // A branch sees the tensors around it, and adds its own initializers.
  void enter(const proto::Graph& branch);

  // Makes `name` stand for a tensor whose maker its readers must not look at: one that the user gives, or a gap's.
  void bind_opaque(const std::string& name, const View& view);
  bool is_transparent(const std::string& name) const { return !opaque_.contains(name); }

  // If `value` is all of one of the model's inputs, notes that it must hold `contents`.
  bool require_contents(const Value& value, const Shape& contents);

 private:
  using Initializer = std::variant<const proto::Tensor*, const proto::SparseTensor*>;
  using Initializers = std::unordered_map<std::string, Initializer>;

  static Initializers find_initializers(const proto::Graph& graph);
  std::vector<const proto::Declaration*> find_inputs(const proto::Graph& graph) const;

  ir::Graph& graph_;
  int64_t opset_;
  Wiring wiring_;
  Initializers initializers_;
  std::vector<const proto::Declaration*> inputs_;
  Declarations declarations_;
  ExternalData files_;
  std::unordered_map<std::string, Value> values_;
  std::set<std::string> opaque_;
  Transposes transposes_;
};

bool is_standard_domain(std::string_view domain);

Value constant(Builder& builder, Array array);  // It may be empty.

}  // namespace npu::onnx
