#include "codegen/import/onnx/node.h"

#include <algorithm>

#include "codegen/import/onnx/schema.pb.h"
#include "codegen/import/onnx/scope.h"

namespace npu::onnx {
namespace {

// ONNX's numbers for the types of attributes. Early models leave the type out.
enum AttributeType { kAny = 0, kReal = 1, kInteger = 2, kText = 3, kReals = 6, kIntegers = 7, kTexts = 8 };

}  // namespace

std::string kind_of(const proto::Node& node) {
  return is_standard_domain(node.domain()) ? node.kind() : format("{}.{}", node.domain(), node.kind());
}

Node::Node(Scope& scope, const proto::Node& source)
    : builder(scope.builder(name_of(source))),
      kind(kind_of(source)),
      opset(scope.opset()),
      scope_(scope),
      source_(source) {
  for (const std::string& name : source.inputs()) {
    inputs.push_back(name.empty() ? std::nullopt : std::optional(scope.value(name)));
  }
}

size_t Node::output_count() const { return source_.outputs_size(); }

const Value& Node::input(size_t index) const {
  if (!has_input(index)) fail("it lacks its input {}", index);
  return *inputs[index];
}

std::vector<Value> Node::inputs_of_one_type(size_t first) const {
  std::vector<Value> values = {input(first)};
  for (size_t index = first + 1; index < inputs.size(); ++index) {
    if (input_type(index) != input_type(first)) {
      fail("its inputs are both {} and {}", name(input_type(first)), name(input_type(index)));
    }
    values.push_back(input(index));
  }
  return values;
}

std::vector<Value> Node::operands(size_t count) const {
  if (inputs.size() != count) fail("it has {} inputs, not {}", inputs.size(), count);
  return inputs_of_one_type();
}

Shape Node::known_integers(size_t index, std::string_view what) {
  return input(index).is_empty() ? Shape() : builder.integers(known(index, what));
}

std::vector<float> Node::known_floats(size_t index, std::string_view what) {
  return input(index).is_empty() ? std::vector<float>() : builder.floats(known(index, what));
}

std::optional<Shape> Node::list(std::string_view attribute, size_t index) {
  if (has(attribute)) return integers(attribute);
  return has_input(index) ? std::optional(known_integers(index, format("'{}'", attribute))) : std::nullopt;
}

bool Node::has(std::string_view attribute) const { return find(attribute, kAny) != nullptr; }

int64_t Node::integer(std::string_view attribute, std::optional<int64_t> otherwise) const {
  if (const proto::Attribute* found = find(attribute, kInteger)) return found->integer();
  if (!otherwise) fail("it lacks the attribute '{}'", attribute);
  return *otherwise;
}

float Node::real(std::string_view attribute, float otherwise) const {
  const proto::Attribute* found = find(attribute, kReal);
  return found ? found->real() : otherwise;
}

Shape Node::integers(std::string_view attribute) const {
  const proto::Attribute* found = find(attribute, kIntegers);
  return found ? Shape(found->integers().begin(), found->integers().end()) : Shape();
}

std::vector<float> Node::reals(std::string_view attribute) const {
  const proto::Attribute* found = find(attribute, kReals);
  return found ? std::vector(found->reals().begin(), found->reals().end()) : std::vector<float>();
}

std::vector<std::string> Node::texts(std::string_view attribute) const {
  const proto::Attribute* found = find(attribute, kTexts);
  return found ? std::vector(found->texts().begin(), found->texts().end()) : std::vector<std::string>();
}

Value Node::tensor(std::string_view attribute) {
  const proto::Attribute* found = find(attribute, kAny);
  if (found && found->has_sparse_tensor())
    return constant(builder, read_tensor(found->sparse_tensor(), scope_.files()));
  if (!found || !found->has_tensor()) fail("it lacks a tensor as its attribute '{}'", attribute);
  return constant(builder, read_tensor(found->tensor(), scope_.files()));
}

const proto::Graph& Node::graph(std::string_view attribute) const {
  const proto::Attribute* found = find(attribute, kAny);
  if (!found || !found->has_graph()) fail("it lacks a graph as its attribute '{}'", attribute);
  return found->graph();
}

std::string_view Node::choice(std::string_view attribute, std::initializer_list<std::string_view> choices) const {
  const proto::Attribute* found = find(attribute, kText);
  if (!found || found->text().empty()) return *choices.begin();
  const auto* chosen = std::ranges::find(choices, found->text());
  if (chosen == choices.end()) throw Unsupported(format("with {} '{}'", attribute, found->text()));
  return *chosen;
}

std::optional<Node> Node::private_maker(std::initializer_list<std::string_view> kinds) const {
  const std::string& name = source_.inputs(0);
  const proto::Node* maker = scope_.wiring().private_maker(name);
  if (!maker || std::ranges::count(kinds, kind_of(*maker)) == 0 || !scope_.is_transparent(name)) return std::nullopt;
  return Node(scope_, *maker);
}

std::optional<Shape> Node::shape_required_of(size_t index) {
  const std::optional<TensorType> declared = scope_.declarations().find(source_.outputs(0));
  if (!declared || !scope_.require_contents(input(index), declared->shape)) return std::nullopt;
  return declared->shape;
}

const proto::Attribute* Node::find(std::string_view attribute, int type) const {
  const auto found = std::ranges::find(source_.attributes(), attribute, &proto::Attribute::name);
  if (found == source_.attributes().end()) return nullptr;
  if (type != kAny && found->type() != kAny && found->type() != type)
    fail("its attribute '{}' has the wrong type", attribute);
  return &*found;
}

View Node::known(size_t index, std::string_view what) {
  View view = elements(builder, input(index));
  if (!builder.is_constant(view)) throw Unsupported(format("with {} computed at run time", what));
  return view;
}

}  // namespace npu::onnx
