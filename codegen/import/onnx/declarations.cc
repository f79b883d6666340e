#include "codegen/import/onnx/declarations.h"

#include <algorithm>
#include <ranges>

#include "codegen/import/onnx/schema.pb.h"
#include "codegen/import/onnx/tensors.h"
#include "support/base/diagnostic.h"
#include "support/base/text.h"

namespace npu::onnx {
namespace {

using Dimension = proto::Declaration::Dimension;

constexpr int64_t kFree = -1;

const auto& dimensions(const proto::Declaration& declaration) {
  return declaration.type().tensor().shape().dimensions();
}

bool has_shape(const proto::Declaration& declaration) { return declaration.type().tensor().has_shape(); }

// Some converters write a free dimension as -1.
bool is_fixed(const Dimension& dimension) { return dimension.has_extent() && dimension.extent() >= 0; }

// Others give them all this symbol, though they differ.
bool has_symbol(const Dimension& dimension) { return !dimension.symbol().empty() && dimension.symbol() != "?"; }

std::string spell(const proto::Declaration& declaration) {
  return format("[{}]", join(dimensions(declaration), ", ", [](const Dimension& dimension) {
                  if (is_fixed(dimension)) return std::to_string(dimension.extent());
                  return has_symbol(dimension) ? dimension.symbol() : "?";
                }));
}

// "1x3x<height>x<width>"
std::string spell_option(const proto::Declaration& declaration, const Shape& shape) {
  return join(std::views::iota(0, dimensions(declaration).size()), "x", [&](int axis) {
    const Dimension& dimension = dimensions(declaration)[axis];
    if (shape[axis] != kFree) return std::to_string(shape[axis]);
    return format("<{}>", has_symbol(dimension) ? dimension.symbol() : "?");
  });
}

}  // namespace

Declarations::Declarations(const proto::Graph& graph, const std::vector<const proto::Declaration*>& inputs,
                           const std::map<std::string, Shape>& given_shapes)
    : given_shapes_(given_shapes) {
  for (const auto* list : {&graph.inputs(), &graph.outputs(), &graph.inner_values()}) {
    for (const proto::Declaration& declaration : *list) by_name_.emplace(declaration.name(), &declaration);
  }
  for (const auto& [name, shape] : given_shapes) {
    if (by_name_.contains(name)) bind_symbols(*by_name_.at(name), shape);
  }
  for (const proto::Declaration* input : inputs) {
    if (!dimensions(*input).empty() && has_symbol(dimensions(*input)[0]))
      symbols_.emplace(dimensions(*input)[0].symbol(), 1);
  }
}

int64_t Declarations::element_of(const std::string& name) const {
  return by_name_.contains(name) ? by_name_.at(name)->type().tensor().element() : 0;
}

std::optional<TensorType> Declarations::find(const std::string& name) const {
  const std::optional<ElementType> element = find_type(element_of(name));
  if (!element) return std::nullopt;
  const std::optional<Shape> shape = known_extents(*by_name_.at(name));
  if (!shape || std::ranges::any_of(*shape, [](int64_t extent) { return extent < 1; })) return std::nullopt;
  const TensorType type = {*element, *shape};
  return shape->size() <= kMaxRank && type.bytes() <= kMaxTensorBytes ? std::optional(type) : std::nullopt;
}

Shape Declarations::shape_of_input(const proto::Declaration& input) const {
  std::optional<Shape> shape = known_extents(input);
  if (!shape) fail("it has no shape; give it one with --shape {}=1x...", input.name());
  if (!shape->empty() && shape->front() == kFree) shape->front() = 1;
  if (std::ranges::count(*shape, kFree) > 0) {
    fail("its shape is {}; fix the free dimensions with --shape {}={}", spell(input), input.name(),
         spell_option(input, *shape));
  }
  return *shape;
}

void Declarations::bind_symbols(const proto::Declaration& declaration, const Shape& shape) {
  if (!has_shape(declaration)) return;
  const auto fits = [](const Dimension& dimension, int64_t extent) {
    return !is_fixed(dimension) || dimension.extent() == extent;
  };
  if (!std::ranges::equal(dimensions(declaration), shape, fits)) {
    fail("'{}' is {}, so --shape cannot make it {}", declaration.name(), spell(declaration), to_string(shape));
  }
  for (int axis = 0; axis < std::ssize(shape); ++axis) {
    const Dimension& dimension = dimensions(declaration)[axis];
    if (!has_symbol(dimension)) continue;
    const int64_t bound = symbols_.emplace(dimension.symbol(), shape[axis]).first->second;
    if (bound != shape[axis])
      fail("--shape makes the dimension '{}' both {} and {}", dimension.symbol(), bound, shape[axis]);
  }
}

std::optional<Shape> Declarations::known_extents(const proto::Declaration& declaration) const {
  if (given_shapes_.contains(declaration.name())) return given_shapes_.at(declaration.name());
  if (!has_shape(declaration)) return std::nullopt;
  Shape shape;
  for (const Dimension& dimension : dimensions(declaration)) {
    const auto symbol = symbols_.find(dimension.symbol());
    shape.push_back(is_fixed(dimension) ? dimension.extent() : symbol == symbols_.end() ? kFree : symbol->second);
  }
  return shape;
}

}  // namespace npu::onnx
