// A tensor of the model, as the importer holds it.
//
// ONNX puts channels first and the IR's cores want them last, so a transpose on each side of each convolution would
// double the traffic. Instead a value notes the order in which its axes are stored. A transpose only changes the note,
// most operators work in whatever order they find, and elements move when an operator needs another order.
//
//   the model says   [1, 32, 14, 14]
//   the view is      [1, 14, 14, 32]   order = {0, 2, 3, 1}
//
// Dequantizing is put off in the same way: see coding.h.
#pragma once

#include <limits>
#include <map>
#include <tuple>

#include "codegen/lower/builder.h"

namespace npu::onnx {

using ir::View;

// real = clamp((stored - zero) * scale, low, high)
struct Scaling {
  View scale;  // This and `zero`, an i32, are scalars, or have the stored view's rank and broadcast to it.
  View zero;
  float low = -std::numeric_limits<float>::infinity();
  float high = std::numeric_limits<float>::infinity();

  bool is_uniform() const { return scale.shape.empty() && zero.shape.empty(); }
  bool is_clamped() const { return low != Scaling().low || high != Scaling().high; }
};

struct Value {
  Shape shape;  // As the model sees it. If it has an empty dimension, the view serves only to give the type.
  View view;
  Shape order;  // Axis i of the view is axis `order[i]` of the value, if the value is settled.

  // With one of these, the value is of floats that the stored elements stand for.
  std::optional<Scaling> scaling;
  std::optional<View> table;  // A float for each stored byte, from the least.

  std::optional<Quantization> quantization;  // Of integers that a quantize step made, for the user's information.

  size_t rank() const { return shape.size(); }
  bool is_empty() const { return element_count(shape) == 0; }
  bool is_coded() const { return scaling || table; }

  Value uncoded() const { return {shape, view, order}; }  // The stored elements, as they are.

  // False after a reshape that no order can express. The view and the order are then those of the value before it.
  bool is_settled() const;

  // These need a settled value. An axis counts from the end if it is negative.
  int stored_axis(int64_t axis) const;
  Shape stored_axes(const Shape& axes) const;
  Value with_view(const View& stored) const;  // Other elements, of any extents, in the same order and coding.
};

// The transposes that a graph has already, so that a tensor with many readers moves once.
using Transposes = std::map<std::tuple<ir::TensorId, Shape, Shape>, View>;

class Builder : public lower::Builder {
 public:
  Builder(ir::Graph& graph, std::string source, Transposes& transposes)
      : lower::Builder(graph, std::move(source)), tensors_(graph.tensors), transposes_(transposes) {}

  using lower::Builder::is_constant;
  using lower::Builder::type;
  bool is_constant(const Value& value) const;
  ElementType type(const Value& value) const { return value.is_coded() ? ElementType::F32 : type(value.view); }

  View number(float value) { return constant("number", Shape{}, std::array{value}); }
  View integer(ElementType element, int64_t value) { return constant("number", {element, {}}, Shape{value}); }
  View transpose(const View& view, const Shape& permutation);

  // Tells the model's user what a tensor's integers stand for, unless that is known already.
  void annotate(const View& view, Quantization quantization);

 private:
  std::vector<ir::Tensor>& tensors_;
  Transposes& transposes_;
};

Shape axes_between(int64_t first, size_t end);
inline Shape natural_order(size_t rank) { return axes_between(0, rank); }
Shape channels_last(size_t rank);  // {0, 2, 3, 1}
Shape inverse(const Shape& order);

Value plain(const View& view);
Value empty(Builder& builder, ElementType type, const Shape& shape);
Value filled(Builder& builder, const View& number, const Shape& shape);  // It may be empty.

// The same value, stored in an order that is near the present one, or in the one given. An empty one is `Unsupported`.
Value settled(Builder& builder, const Value& value);
Value stored_in(Builder& builder, const Value& value, const Shape& order);

// With axes of extent 1 in front.
Value with_rank(Builder& builder, const Value& value, size_t rank);

// To broadcast against `leader`, which is settled: with its rank, and in its order.
Value stored_like(Builder& builder, const Value& value, const Value& leader);

Value transposed(Builder& builder, const Value& value, const Shape& permutation);

// The value's scaling, if it has one, must be uniform.
Value regrouped(const Value& value, const Shape& shape);

}  // namespace npu::onnx
