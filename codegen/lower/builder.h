// Appends the steps of one of a model's operators to a graph, under that operator's name.
//
// Lowerings pass views around, so a reshape costs nothing. They append simple steps, and leave joining them to fusion.
// A step that reads only constants is computed at once, which folds shape arithmetic and rearranges weights. Operands
// that do not fit together are an `Error`.
#pragma once

#include <functional>
#include <set>
#include <span>
#include <string>
#include <utility>

#include "codegen/lower/term.h"

namespace npu::lower {

using ir::View;

class Builder {
 public:
  Builder(ir::Graph& graph, std::string source) : graph_(graph), source_(std::move(source)) {}

  const ir::Tensor& operator[](const View& view) const { return graph_[view.tensor]; }  // Until the next step.
  ElementType type(const View& view) const { return graph_[view.tensor].type.element; }
  bool is_constant(const View& view) const { return graph_[view.tensor].constant != nullptr; }

  // The elements of a constant.
  std::vector<int64_t> integers(const View& view) const;
  std::vector<float> floats(const View& view) const;

  // `role` ("bias") goes into the name of the new tensor.
  View constant(std::string_view role, Array array);
  View constant(std::string_view role, const TensorType& type, std::span<const ir::Value> values);
  View constant(std::string_view role, const Shape& shape, std::span<const float> values);

  // A core alone. The result has the type of the core's lane, unless one is given.
  View core(std::string_view role, ir::Core core, const Shape& shape, std::optional<ElementType> type = std::nullopt);

  // `formula` takes a term for each input, and the inputs broadcast against each other as NumPy's do:
  //
  //   builder.map("sum", ElementType::F32, [](Term a, Term b) { return a + b; }, left, right)
  template <typename Formula, std::same_as<View>... Inputs>
  View map(std::string_view role, ElementType type, const Formula& formula, const Inputs&... inputs) {
    const auto spread = [&]<size_t... I>(std::span<const Term> terms, std::index_sequence<I...>) {
      return formula(terms[I]...);
    };
    return map_all(role, type, std::array{inputs...},
                   [&](std::span<const Term> terms) { return spread(terms, std::index_sequence_for<Inputs...>()); });
  }
  View map_all(std::string_view role, ElementType type, std::span<const View> inputs,
               const std::function<Term(std::span<const Term>)>& formula);

  // Makes `view` one of the model's own tensors, with that name and the view's shape. One that this builder has made
  // and not yet published is renamed, and any other is copied.
  ir::TensorId publish(const View& view, std::string name, std::optional<Quantization> quantization = std::nullopt);

 private:
  ir::TensorId add(std::string_view role, const TensorType& type);
  View append(std::string_view role, ElementType type, ir::Operator op, const Shape& shape);

  ir::Graph& graph_;
  std::string source_;
  std::set<ir::TensorId> unpublished_;
};

View whole(const ir::Graph& graph, ir::TensorId id);

// Steps may get one name twice, or a name that the model uses. This numbers them, and leaves the model's `own` alone.
void name_steps_apart(ir::Graph& graph, std::span<const ir::TensorId> own);

}  // namespace npu::lower
