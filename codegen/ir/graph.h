// The fused-operator IR. Importers lower every framework's operators to it, and every back end starts from it.
//
//   inputs --> core --> expression --> saturate --> output
//                           ^
//   side inputs ------------'
//
// A core is the part that reads many elements for each one that it makes. There are few of them, so that a new
// framework operator costs one lowering and not a kernel on every target. Softmax, for one, is five operators.
//
// Floats are defined to the last bit, as integers are: a core takes its elements one at a time, in row-major order.
// Otherwise a float layer before a quantize or an arg-max would let the targets' integers differ.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "codegen/ir/expression.h"
#include "support/data/tensor_type.h"

namespace npu::ir {

using TensorId = int32_t;

// It has no empty dimension. One operator makes it, unless it is an input, a constant, or a state as a run finds it.
struct Tensor {
  std::string name;
  TensorType type;
  std::optional<Quantization> quantization;  // For the user's information; expressions hold all the arithmetic.
  std::shared_ptr<const Bytes> constant;     // Null unless the contents are known.
  std::shared_ptr<const Bytes> required;     // Of an input that gives a shape: the contents that were compiled in.
};

// All of a tensor, read under a shape with as many elements. A reshape thus needs no operator.
struct View {
  TensorId tensor = 0;
  Shape shape;

  bool operator==(const View&) const = default;
};

// How a window slides along one axis. Output position o reads, for each tap t, the input at
// o * stride + t * dilation - pad_before. Taps that fall outside the input are left out.
struct WindowAxis {
  int64_t taps = 1;
  int64_t stride = 1;
  int64_t dilation = 1;
  int64_t pad_before = 0;

  int64_t reach() const { return (taps - 1) * dilation + 1; }
  int64_t taps_before(int64_t distance) const;  // How many lie less than this far from the first.
  bool operator==(const WindowAxis&) const = default;
};

// A reducer works in the lane of its input's type. It starts from `neutral_value`, and each element is the second
// argument of its opcode. So sums wrap around, and a minimum or maximum passes over NaNs.
enum class Reducer { Sum, Minimum, Maximum };

Opcode opcode_of(Reducer reducer);
Value neutral_value(Reducer reducer, Lane lane);  // Zero, or the lane's greatest or least value: for floats, infinite.

// No core: the expression reads side inputs alone.
struct Map {};

// The sum of (input - input_zero) * (weights - weight_zero) over a window. A fully connected layer is a 1 x 1
// contraction over [1, 1, rows, depth].
//
//   input     weights     sum
//   i8, u8    i8, u8      i32, which wraps around. Each zero point lies in its tensor's type.
//   i16       i8, u8      i64. The input's zero point is 0.
//   f32       f32         f32, from +0 by one fused multiply-add for each weight. Both zero points are 0.
//   bf16      bf16        The same.
//
// Padding holds the input's zero point. That shows only where a weight is infinite or NaN, which gives a NaN.
struct Contraction {
  View input;    // [batch, height, width, channels]
  View weights;  // A constant: [filters, rows.taps, columns.taps, channels / groups]
  WindowAxis rows;
  WindowAxis columns;
  int64_t groups = 1;  // Filter f reads the channels of group f / (filters / groups). Depthwise has one to a channel.
  int32_t input_zero = 0;
  int32_t weight_zero = 0;
};

// A batch of matrix products, [batch, rows, columns], whose weights may be made at run time. The types and the
// arithmetic are a contraction's.
struct Product {
  View input;               // [batch, rows, depth]
  View weights;             // [batch, depth, columns]
  bool transposed = false;  // The weights are [batch, columns, depth] instead.
  int32_t input_zero = 0;
  int32_t weight_zero = 0;
};

// Reduces a window of each channel.
struct Pooling {
  View input;  // [batch, height, width, channels], of any type but i64.
  WindowAxis rows;
  WindowAxis columns;
  Reducer reducer = Reducer::Sum;
};

// Reduces [outer, length, inner] to [outer, 1, inner].
struct Reduction {
  View input;
  Reducer reducer = Reducer::Sum;
};

// One box of a move's results. Its element `origin + i` is element `offset + sum(i * strides)` of the input, counted in
// row-major order. A stride of 0 repeats, and a negative one reverses.
struct Piece {
  View input;
  Shape origin;  // This and the next two have the rank of the results.
  Shape extents;
  Shape strides;
  int64_t offset = 0;
};

// Copies pieces that cover the results with no gap and no overlap. A transpose or a slice has one; a concatenation has
// one for each input; padding is pieces that repeat a constant.
struct Move {
  std::vector<Piece> pieces;
};

// Picks from [outer, length, inner] by index, to give [outer, count, inner]. An index is clamped to [0, length).
struct Gather {
  View input;
  View indices;  // i32 [count]
};

using Core = std::variant<Map, Contraction, Product, Pooling, Reduction, Move, Gather>;

struct Operator {
  std::vector<std::string> sources;  // The names of the model's operators that this one computes, in order.
  Core core;
  Shape shape;  // Of the results: [batch, height, width, filters or channels] for a core with a window.

  // Each has the rank of `shape`, and in each dimension the same extent or 1. A table is a constant of any shape.
  std::vector<View> sides;
  Expression expression;

  // Has as many elements as `shape`, and a type in the lane of the expression's result, which is saturated or rounded
  // to it.
  TensorId output = 0;

  std::string name() const;

  // True of a move and a gather. Their expression is the core alone, and their inputs have the output's type.
  bool only_copies() const;

  // The core's inputs, then the side inputs.
  std::vector<const View*> reads() const;
  std::vector<View*> reads();
};

// A tensor that lasts from one sample to the next.
struct State {
  TensorId before = 0;  // Read as an input is: `initial` at first and after a reset, and then the last run's `after`.
  TensorId after = 0;   // Has the same type. It is made as an output is, and is neither an output nor another state's.
  std::shared_ptr<const Bytes> initial;
};

// A hand-written NPU program that stands in for the operators between some tensors. Other targets run those operators.
// It goes by the tensors' names, which last through every pass, as codegen/ir/kernels.h explains.
struct KernelCall {
  std::string name;          // Of the model's operator.
  std::string path;          // Of the assembly source.
  std::vector<Port> inputs;  // A constant has its contents as `required`.
  std::vector<Port> outputs;
};

struct Graph {
  std::vector<Tensor> tensors;
  std::vector<Operator> operators;  // Each reads only inputs, constants, and what earlier ones make.
  std::vector<TensorId> inputs;     // No tensor is listed twice, here or below.
  std::vector<TensorId> outputs;    // Each is made by an operator, and may also be read by others.
  std::vector<State> states;
  std::vector<KernelCall> kernels;

  const Tensor& operator[](TensorId id) const { return tensors[id]; }
  TensorId add(Tensor tensor);

  // Replaces each mention of tensor i with `new_ids[i]`. The tensors themselves stay where they are.
  void renumber(std::span<const TensorId> new_ids);

  // What a run is given and what it leaves: the inputs or the outputs, and then each state's `before` or `after`.
  std::vector<TensorId> arguments() const;
  std::vector<TensorId> results() const;

  // For each tensor, the views that read it, and one more if it is among the results.
  std::vector<int> count_reads() const;

  std::vector<Port> ports(const std::vector<TensorId>& ids) const;
};

// The lane of a core's result. A map has no result, and gives i32.
Lane core_lane(const Graph& graph, const Core& core);

// In elements, for a dense tensor of this shape.
Shape row_major_strides(const Shape& shape);

}  // namespace npu::ir
