#include "codegen/lower/builder.h"

#include <algorithm>

#include <llvm/ADT/StringMap.h>

#include "codegen/ir/verify.h"
#include "codegen/lower/shapes.h"
#include "codegen/reference/interpreter.h"
#include "support/base/diagnostic.h"

namespace npu::lower {
namespace {

// A step on constants is left for run time if it would make much more than it reads, or take long.
constexpr int64_t kFreeFoldedElements = int64_t{1} << 16;
constexpr int64_t kMaxFoldedGrowth = 16;
constexpr int64_t kMaxFoldedSteps = int64_t{1} << 24;

// How many elements the core takes for each result.
int64_t steps_per_result(const ir::Core& core) {
  return std::visit(
      [](const auto& kind) -> int64_t {
        using Kind = std::decay_t<decltype(kind)>;
        if constexpr (std::same_as<Kind, ir::Contraction>)
          return element_count(kind.weights.shape) / kind.weights.shape[0];
        if constexpr (std::same_as<Kind, ir::Product>) return kind.input.shape[2];
        if constexpr (std::same_as<Kind, ir::Pooling>) return kind.rows.taps * kind.columns.taps;
        return 1;
      },
      core);
}

bool is_worth_folding(const ir::Graph& graph, const ir::Operator& op) {
  int64_t read = 0;
  for (const View* view : op.reads()) {
    if (!graph[view->tensor].constant) return false;
    read = std::max(read, element_count(view->shape));
  }
  const int64_t made = element_count(op.shape);
  const int64_t steps = steps_per_result(op.core);
  return made <= std::max(kFreeFoldedElements, kMaxFoldedGrowth * read) &&
         (steps == 1 || made * steps <= kMaxFoldedSteps);
}

}  // namespace

std::vector<int64_t> Builder::integers(const View& view) const {
  const ir::Tensor& tensor = graph_[view.tensor];
  if (!tensor.constant || is_float(type(view))) fail("'{}' is not a constant of integers", tensor.name);
  std::vector<int64_t> values(element_count(view.shape));
  for (int64_t i = 0; i < std::ssize(values); ++i) values[i] = load_element(type(view), tensor.constant->data(), i);
  return values;
}

std::vector<float> Builder::floats(const View& view) const {
  const ir::Tensor& tensor = graph_[view.tensor];
  if (!tensor.constant || !is_float(type(view))) fail("'{}' is not a constant of floats", tensor.name);
  std::vector<float> values(element_count(view.shape));
  for (int64_t i = 0; i < std::ssize(values); ++i) values[i] = load_float(type(view), tensor.constant->data(), i);
  return values;
}

View Builder::constant(std::string_view role, Array array) {
  ensure(std::ssize(array.data) == array.type.bytes());
  const ir::TensorId id = add(role, array.type);
  graph_.tensors[id].constant = std::make_shared<const Bytes>(std::move(array.data));
  return {id, array.type.shape};
}

View Builder::constant(std::string_view role, const TensorType& type, std::span<const ir::Value> values) {
  ensure(std::ssize(values) == element_count(type.shape));
  Bytes bytes(type.bytes());
  for (int64_t i = 0; i < std::ssize(values); ++i) ir::store_value(type.element, bytes.data(), i, values[i]);
  return constant(role, {type, std::move(bytes)});
}

View Builder::constant(std::string_view role, const Shape& shape, std::span<const float> values) {
  std::vector<ir::Value> bits(values.size());
  std::ranges::transform(values, bits.begin(), ir::from_float);
  return constant(role, {ElementType::F32, shape}, bits);
}

View Builder::core(std::string_view role, ir::Core core, const Shape& shape, std::optional<ElementType> type) {
  const ir::Lane lane = ir::core_lane(graph_, core);
  ir::Operator op = {.core = std::move(core), .shape = shape};
  op.expression.core(lane);
  return append(role, type.value_or(ir::element_type(lane)), std::move(op), shape);
}

View Builder::map_all(std::string_view role, ElementType type, std::span<const View> inputs,
                      const std::function<Term(std::span<const Term>)>& formula) {
  Shape shape;
  for (const View& input : inputs) shape = broadcast(shape, input.shape);
  ir::Operator op = {.shape = shape.empty() ? Shape{1} : shape};

  std::vector<Term> terms;
  for (const View& input : inputs) {
    const ir::Tensor& tensor = graph_[input.tensor];
    const ir::Lane lane = ir::lane_of(tensor.type.element);
    if (tensor.constant && element_count(input.shape) == 1) {
      op.expression.constant(ir::load_value(tensor.type.element, tensor.constant->data(), 0), lane);
    } else {
      op.expression.side(static_cast<int>(op.sides.size()), lane);
      op.sides.push_back({input.tensor, with_rank(input.shape, op.shape.size())});
    }
    terms.push_back({&graph_, &op, op.expression.result()});
  }
  const Term result = formula(terms);
  if (result.node != op.expression.result()) op.expression.add(ir::Node(op.expression[result.node]));
  return append(role, type, std::move(op), shape);
}

ir::TensorId Builder::publish(const View& view, std::string name, std::optional<Quantization> quantization) {
  ir::TensorId id = view.tensor;
  if (!unpublished_.contains(id)) {
    const View flat = {id, {element_count(view.shape)}};
    id = is_constant(view) ? graph_.add(graph_[id]) : map("copy", type(view), std::identity(), flat).tensor;
  }
  ir::Tensor& tensor = graph_.tensors[id];
  tensor.name = std::move(name);
  tensor.type.shape = view.shape;
  tensor.quantization = quantization;
  ir::verify(tensor.type);
  unpublished_.erase(id);
  return id;
}

ir::TensorId Builder::add(std::string_view role, const TensorType& type) {
  ir::verify(type);
  return *unpublished_.insert(graph_.add({format("{}/{}", source_, role), type})).first;
}

View Builder::append(std::string_view role, ElementType type, ir::Operator op, const Shape& shape) {
  if (graph_.operators.size() >= ir::kMaxOperators) fail("the model needs more than {} steps", ir::kMaxOperators);
  op.sources = {source_};
  op.output = add(role, {type, shape});
  ir::verify(graph_, op);
  const View result = {op.output, shape};
  if (is_worth_folding(graph_, op)) {
    graph_.tensors[op.output].constant = reference::fold(graph_, op);
  } else {
    graph_.operators.push_back(std::move(op));
  }
  return result;
}

View whole(const ir::Graph& graph, ir::TensorId id) { return {id, graph[id].type.shape}; }

void name_steps_apart(ir::Graph& graph, std::span<const ir::TensorId> own) {
  llvm::StringMap<int> uses(graph.tensors.size());
  std::vector<bool> is_own(graph.tensors.size());
  for (const ir::TensorId id : own) {
    is_own[id] = true;
    uses[graph[id].name] = 1;
  }
  for (size_t id = 0; id < is_own.size(); ++id) {
    if (is_own[id]) continue;
    std::string& name = graph.tensors[id].name;
    while (const int earlier = uses[name]++) append(name, "_{}", earlier + 1);
  }
}

}  // namespace npu::lower
