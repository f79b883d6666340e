#include "codegen/import/tflite/tensors.h"

#include <algorithm>
#include <cmath>
#include <ranges>

#include "codegen/import/tflite/contents.h"
#include "codegen/ir/verify.h"

namespace npu::tflite {

Tensors::Tensors(ByteSpan file, const schema::Model& model, const schema::SubGraph& subgraph, ir::Graph& graph)
    : file_(file), model_(model), subgraph_(subgraph), graph_(graph), names_(unique_names(subgraph)) {}

const std::string& Tensors::name(int32_t index) const {
  if (index < 0 || index >= std::ssize(names_)) fail("there is no tensor {}", index);
  return names_[index];
}

Shape Tensors::shape(int32_t index) const { return to_shape(declared(index).shape()); }

Shape Tensors::signature(int32_t index) const {
  const Shape free = to_shape(declared(index).shape_signature());
  return free.size() == shape(index).size() ? free : shape(index);
}

ElementType Tensors::element_type(int32_t index) const {
  const std::optional<ElementType> type = to_element_type(declared(index).type());
  if (!type) throw Unsupported(format("with {} tensors", type_name(declared(index).type())));
  return *type;
}

ElementType Tensors::expanded_type(int32_t index) const {
  const schema::TensorType type = declared(index).type();
  if (type == schema::TensorType::FLOAT16 || type == schema::TensorType::BFLOAT16) return ElementType::F32;
  return type == schema::TensorType::INT4 ? ElementType::I8 : element_type(index);
}

std::vector<Quantization> Tensors::quantizations(int32_t index) const {
  const schema::Quantization* stored = declared(index).quantization();
  const ElementType type = expanded_type(index);
  if (stored == nullptr || is_float(type) || is_bool(index)) return {};
  if (stored->details_type() != 0) throw Unsupported("with custom or blockwise quantization");
  const std::vector<float> scales = to_vector(stored->scale());
  const std::vector<int64_t> zero_points = to_vector(stored->zero_point());
  if (scales.empty() || zero_points.empty()) return {};

  // Converters give a pruned filter the scale 0, so that is wrong only if all have it. To an index, they may give any.
  const bool has_positive = std::ranges::any_of(scales, [](float scale) { return scale > 0; });
  if (!has_positive && byte_size(type) > 2) return {};
  std::vector<Quantization> all;
  for (const float scale : scales) {
    const int64_t zero_point = zero_points[std::min(all.size(), zero_points.size() - 1)];
    if (!std::isfinite(scale) || scale < 0 || !has_positive) {
      fail("'{}' has the scale {}, which is not a positive number", name(index), scale);
    }
    if (!value_range(type == ElementType::I64 ? ElementType::I32 : type).contains(zero_point)) {
      fail("'{}' has the zero point {}, which is outside {}", name(index), zero_point, npu::name(type));
    }
    all.push_back({scale, static_cast<int32_t>(zero_point)});
  }
  return all;
}

std::optional<Quantization> Tensors::quantization(int32_t index) const {
  const std::vector<Quantization> all = quantizations(index);
  return all.size() == 1 ? std::optional(all.front()) : std::nullopt;
}

bool Tensors::can_arrive(int32_t index, const Shape& shape) const {
  const schema::Quantization* stored = declared(index).quantization();
  return to_element_type(declared(index).type()) && (stored == nullptr || stored->details_type() == 0) &&
         std::ranges::all_of(shape, [](int64_t extent) { return extent > 0; });
}

ir::TensorId Tensors::arrive(int32_t index, const Shape& shape) {
  expect_no_value(index);
  const ir::TensorId id = graph_.add({name(index), verified(index, {element_type(index), shape}), quantization(index)});
  return values_[index] = id;
}

void Tensors::define(int32_t index, lower::Builder& builder, const View& value) {
  expect_no_value(index);
  const ir::TensorId id = builder.publish(value, name(index), quantization(index));
  values_[index] = id;
}

View Tensors::read(int32_t index) {
  if (!has_value(index)) values_.emplace(index, add_constant(index));
  return lower::whole(graph_, values_[index]);
}

std::vector<ir::TensorId> Tensors::ids() const {
  const auto ids = std::views::values(values_);
  return {ids.begin(), ids.end()};
}

TensorType Tensors::verified(int32_t index, TensorType type) const {
  with_context(format("tensor '{}'", name(index)), [&] { ir::verify(type); });
  return type;
}

void Tensors::expect_no_value(int32_t index) const {
  if (has_value(index)) fail("'{}' is given a value twice", name(index));
}

ir::TensorId Tensors::add_constant(int32_t index) {
  const schema::Tensor& tensor = declared(index);
  const ByteSpan bytes = stored(index);
  if (bytes.empty() && tensor.sparsity() == nullptr) {
    element_type(index);  // A type that we lack is the better reason.
    fail("'{}' is read before it has a value", name(index));
  }
  const TensorType type = verified(index, {expanded_type(index), shape(index)});
  std::shared_ptr<const Bytes>& contents = contents_[{tensor.buffer(), tensor.type(), type.bytes(), tensor.sparsity()}];
  if (!contents) {
    contents = with_context(format("tensor '{}'", name(index)),
                            [&] { return std::make_shared<const Bytes>(expand_contents(tensor, bytes, type)); });
  }
  return graph_.add({name(index), type, std::nullopt, contents});
}

}  // namespace npu::tflite
