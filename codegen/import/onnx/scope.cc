#include "codegen/import/onnx/scope.h"

#include <algorithm>

#include "codegen/import/onnx/schema.pb.h"
#include "support/base/diagnostic.h"

namespace npu::onnx {
namespace {

constexpr int64_t kOldestOpset = 7;

int64_t find_opset(const proto::Model& model) {
  const auto standard = std::ranges::find_if(model.opsets(), is_standard_domain, &proto::OperatorSet::domain);
  if (standard == model.opsets().end()) {
    if (std::ranges::none_of(model.graph().nodes(), is_standard_domain, &proto::Node::domain)) return kOldestOpset;
    fail("the model does not say which opset it uses");
  }
  if (standard->version() < kOldestOpset) {
    fail("the model uses opset {}, and the oldest supported is {}; onnx.version_converter can raise it",
         standard->version(), kOldestOpset);
  }
  return standard->version();
}

}  // namespace

Scope::Scope(const proto::Model& model, const std::string& path, const ImportOptions& options, ir::Graph& graph)
    : graph_(graph),
      opset_(find_opset(model)),
      wiring_(model.graph()),
      initializers_(find_initializers(model.graph())),
      inputs_(find_inputs(model.graph())),
      declarations_(model.graph(), inputs_, options.shapes),
      files_(path) {}

bool Scope::is_constant(const std::string& name) {
  return initializers_.contains(name) || (values_.contains(name) && builder(name).is_constant(values_.at(name)));
}

const Value& Scope::value(const std::string& name) {
  if (!values_.contains(name)) {
    const auto read = [&](const auto* tensor) { return read_tensor(*tensor, files_); };
    Builder maker = builder(name);
    bind(name, constant(maker, with_context(format("tensor '{}'", name),
                                            [&] { return std::visit(read, initializers_.at(name)); })));
  }
  return values_.at(name);
}

void Scope::enter(const proto::Graph& branch) {
  for (const auto& [name, initializer] : find_initializers(branch)) {
    if (wiring_.has(name)) fail("'{}' is given a value twice", name);
    initializers_.insert_or_assign(name, initializer);
    values_.erase(name);  // An earlier branch may have used the name.
  }
  for (const proto::Node& node : branch.nodes()) {
    for (const std::string& name : node.outputs()) {
      if (!name.empty() && wiring_.has(name)) fail("'{}' is given a value twice", name);
      initializers_.erase(name);
      values_.erase(name);
    }
  }
}

void Scope::bind_opaque(const std::string& name, const View& view) {
  bind(name, plain(view));
  opaque_.insert(name);
}

bool Scope::require_contents(const Value& value, const Shape& contents) {
  ir::Tensor& tensor = graph_.tensors[value.view.tensor];
  const TensorType type = {ElementType::I64, {std::ssize(contents)}};
  if (value.is_coded() || tensor.type != type || std::ranges::count(graph_.inputs, value.view.tensor) == 0)
    return false;
  Bytes bytes;
  for (const int64_t extent : contents) push(bytes, extent);
  if (tensor.required) return *tensor.required == bytes;
  tensor.required = std::make_shared<const Bytes>(std::move(bytes));
  return true;
}

Scope::Initializers Scope::find_initializers(const proto::Graph& graph) {
  Initializers initializers;
  for (const proto::Tensor& tensor : graph.initializers()) initializers.emplace(tensor.name(), &tensor);
  for (const proto::SparseTensor& tensor : graph.sparse_initializers())
    initializers.emplace(tensor.values().name(), &tensor);
  return initializers;
}

std::vector<const proto::Declaration*> Scope::find_inputs(const proto::Graph& graph) const {
  std::vector<const proto::Declaration*> inputs;
  for (const proto::Declaration& input : graph.inputs()) {
    if (!initializers_.contains(input.name())) inputs.push_back(&input);
  }
  return inputs;
}

bool is_standard_domain(std::string_view domain) { return domain.empty() || domain == "ai.onnx"; }

Value constant(Builder& builder, Array array) {
  if (array.data.empty()) return empty(builder, array.type.element, array.type.shape);
  return plain(builder.constant("constant", std::move(array)));
}

}  // namespace npu::onnx
