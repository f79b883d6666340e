// Walks a model's nodes. Each result is bound to its name twice: as a `Value` for later nodes, which may be permuted or
// coded, and as a plain tensor for the user. Nothing else reads the second, so it is dead unless the user asks for it.
#include "codegen/import/onnx/importer.h"

#include <algorithm>
#include <ranges>

#include <llvm/ADT/StringRef.h>

#include "codegen/import/names.h"
#include "codegen/import/onnx/operators.h"
#include "codegen/import/onnx/schema.pb.h"
#include "codegen/import/onnx/scope.h"
#include "codegen/ir/verify.h"

namespace npu::onnx {
namespace {

// Steps on constants are computed now, and the results stay until the end. Rearranging and dequantizing weights takes
// a few times their size.
constexpr int64_t kFreeConstantBytes = int64_t{128} << 20;
constexpr int64_t kMaxConstantGrowth = 32;

class Importer {
 public:
  Importer(const proto::Model& model, int64_t file_bytes, const std::string& path, const ImportOptions& options)
      : graph_(model.graph()), options_(options), file_bytes_(file_bytes), scope_(model, path, options, draft_.graph) {
    for (const proto::Declaration& output : graph_.outputs()) draft_.outputs.push_back(output.name());
    outputs_ = {draft_.outputs.begin(), draft_.outputs.end()};
  }

  Draft run() {
    std::vector<std::string> names(scope_.inputs().size());
    std::ranges::transform(scope_.inputs(), names.begin(), &proto::Declaration::name);
    check_names_of_shapes(options_, names);
    for (const proto::Declaration* input : scope_.inputs()) {
      with_context(format("input '{}'", input->name()), [&] { add_input(*input); });
    }
    for (const proto::Tensor& tensor : graph_.initializers()) publish_initializer(tensor.name());
    for (const proto::SparseTensor& tensor : graph_.sparse_initializers()) publish_initializer(tensor.values().name());
    for (const proto::Node* node : scope_.wiring().nodes()) add_node(*node);
    lower::name_steps_apart(draft_.graph, named_);
    draft_.files = scope_.files().paths();
    return std::move(draft_);
  }

 private:
  void add_input(const proto::Declaration& input) {
    if (input.name().empty() || scope_.has_value(input.name())) fail("its name is empty, or is another's too");
    const int64_t element = scope_.declarations().element_of(input.name());
    if (!find_type(element)) {
      const std::string reason = input.type().has_tensor() ? format("of {}", type_name(element)) : "that is no tensor";
      draft_.gaps.push_back({"an input", reason, {}, {input.name()}});
      return;
    }
    const TensorType type = {*find_type(element), scope_.declarations().shape_of_input(input)};
    ir::verify(type);
    View view = {draft_.graph.add({input.name(), type}), type.shape};
    draft_.graph.inputs.push_back(view.tensor);
    named_.push_back(view.tensor);
    if (element == kBoolType) {
      view = scope_.builder(input.name()).map("bool", type.element, [](Term x) { return minimum(x, 1); }, view);
    }
    scope_.bind(input.name(), plain(view));
  }

  void publish_initializer(const std::string& name) {
    if (!is_asked_for(name)) return;
    try {
      Builder builder = scope_.builder(name);
      publish(builder, name, scope_.value(name));
    } catch (const Unsupported& reason) {
      draft_.gaps.push_back({"a constant", reason.what(), {}, {name}});
    }
  }

  void add_node(const proto::Node& source) {
    with_context(format("{} '{}'", kind_of(source), name_of(source)), [&] {
      if (source.outputs().empty()) fail("it has no outputs");
      try {
        lower_node(source, find_operator(source));
      } catch (const Unsupported& reason) {
        leave_gap(source, 0, reason.what());
      }
      limit_constants();
    });
  }

  void lower_node(const proto::Node& source, const Operator& op) {
    const auto is_missing = [&](const std::string& name) { return !name.empty() && !scope_.has_value(name); };
    if (std::ranges::any_of(source.inputs(), is_missing)) return leave_gap(source, 0, std::nullopt);
    Node node(scope_, source);
    if (node.kind == "If") add_branch(node);
    const std::vector<Value> results = lower_as(op, node);
    for (int i = 0; i < source.outputs_size(); ++i) {
      try {
        if (source.outputs(i).empty()) continue;
        if (i >= std::ssize(results)) throw Unsupported(format("with more than {} of its outputs", results.size()));
        publish(node.builder, source.outputs(i), results[i]);
      } catch (const Unsupported& reason) {
        leave_gap(source, i, reason.what());
        return;
      }
    }
  }

  // Lowers the branch that the condition chooses, and gives the node its results as inputs.
  void add_branch(Node& node) {
    const bool is_true = node.known_integers(0, "a condition") != Shape{0};
    const proto::Graph& branch = node.graph(is_true ? "then_branch" : "else_branch");
    const size_t gaps = draft_.gaps.size();
    scope_.enter(branch);
    for (const proto::Node& inner : branch.nodes()) add_node(inner);
    if (draft_.gaps.size() > gaps) {
      const Gap& first = draft_.gaps[gaps];
      throw Unsupported(first.reason ? format("with {} in its branch", first.kind) : "after an operator that we lack");
    }
    node.inputs.clear();
    for (const proto::Declaration& output : branch.outputs()) {
      if (!scope_.has_value(output.name())) fail("nothing makes its branch's output '{}'", output.name());
      node.inputs.emplace_back(scope_.value(output.name()));
    }
  }

  void publish(Builder& builder, const std::string& name, const Value& value) {
    scope_.bind(name, value);
    if ((builder.is_constant(value) || value.is_empty()) && !is_asked_for(name)) return;
    const int64_t declared = scope_.declarations().element_of(name);
    if (declared != 0 && outputs_.contains(name)) supported_type(declared);
    const View view = elements(builder, value);
    const std::optional<Quantization> quantization = value.is_coded() ? std::nullopt : value.quantization;
    if (!is_listed(options_.inputs, name)) {
      named_.push_back(builder.publish(view, name, quantization));
      return;
    }
    // Another builder makes a copy, which no other value shares.
    scope_.bind_opaque(name, {named_.emplace_back(scope_.builder(name).publish(view, name, quantization)), view.shape});
  }

  // Of the outputs from `first` on.
  void leave_gap(const proto::Node& source, int first, const std::optional<std::string>& reason) {
    Gap gap = {.kind = kind_of(source), .reason = reason, .name = name_of(source)};
    for (const std::string& name : source.inputs()) {
      if (name.empty()) continue;
      if (!scope_.is_constant(name)) {
        gap.inputs.push_back(name);
      } else if (gap.is_named_by_any(options_.kernels)) {
        Builder builder = scope_.builder(name);
        gap.add_constant(name, draft_.graph, [&] { return elements(builder, scope_.value(name)); });
      }
    }
    for (const std::string& name : source.outputs() | std::views::drop(first)) {
      if (name.empty()) continue;
      gap.outputs.push_back(name);
      if (const std::optional<TensorType> type = scope_.declarations().find(name)) {
        scope_.bind_opaque(name, {named_.emplace_back(draft_.graph.add({name, *type})), type->shape});
      }
    }
    if (!gap.outputs.empty()) draft_.gaps.push_back(std::move(gap));
  }

  bool is_asked_for(const std::string& name) const {
    return outputs_.contains(name) || is_listed(options_.outputs, name) || is_listed(options_.inputs, name);
  }

  void limit_constants() {
    for (const ir::Tensor& tensor : draft_.graph.tensors | std::views::drop(counted_tensors_)) {
      if (tensor.constant) constant_bytes_ += std::ssize(*tensor.constant);
    }
    counted_tensors_ = std::ssize(draft_.graph.tensors);
    const int64_t limit = kFreeConstantBytes + kMaxConstantGrowth * (file_bytes_ + scope_.files().bytes());
    if (constant_bytes_ > limit) fail("the model's constants grow past {} MiB, the limit for its size", limit >> 20);
  }

  const proto::Graph& graph_;
  const ImportOptions& options_;
  int64_t file_bytes_;
  Draft draft_;
  Scope scope_;
  std::set<std::string> outputs_;
  std::vector<ir::TensorId> named_;  // By the model.
  int64_t counted_tensors_ = 0;
  int64_t constant_bytes_ = 0;
};

}  // namespace

bool is_model(ByteSpan bytes, std::string_view path) {
  constexpr uint8_t kVersionTag = 8;
  const bool has_version =
      bytes.size() > 1 && bytes[0] == kVersionTag && bytes[1] != 0;  // A FlatBuffer may start 8, 0.
  return has_version || llvm::StringRef(path).ends_with_insensitive(".onnx");
}

Draft import(ByteSpan bytes, const std::string& path, const ImportOptions& options) {
  proto::Model model;
  if (bytes.size() > INT32_MAX) fail("an ONNX file cannot be over 2 GiB");
  if (!model.ParseFromArray(bytes.data(), static_cast<int>(bytes.size())))
    fail("the ONNX file is damaged or cut short");
  if (!model.has_graph()) fail("the ONNX file holds no graph");
  return Importer(model, std::ssize(bytes), path, options).run();
}

}  // namespace npu::onnx
