// Pools, reductions and normalisations.
#include <algorithm>
#include <cmath>

#include "codegen/import/tflite/layers.h"
#include "codegen/import/tflite/operators.h"
#include "codegen/lower/quantized/operators.h"
#include "codegen/lower/real.h"
#include "codegen/lower/shapes.h"

namespace npu::tflite {
namespace {

using ir::Reducer, lower::Term;

template <Reducer kReducer>
View pool(const Call& call) {
  const auto options = call.options<schema::Pool2DOptions>();
  const lower::Window window = read_window(call, options.padding, {options.filter_height, options.stride_h},
                                           {options.filter_width, options.stride_w});
  if (call.is_quantized(0)) {
    const auto lowering = kReducer == Reducer::Sum ? quantized::average_pool : quantized::max_pool;
    return lowering(call.builder, call.quantized_input(0), window, call.result(options.activation));
  }
  const View image = call.input(0);
  const View pooled = lower::pool(call.builder, image, window, kReducer);
  const auto activated = [&](Term x) { return activate(x, convert(options.activation)); };
  if (kReducer == Reducer::Maximum) return call.builder.map("activated", ElementType::F32, activated, pooled);
  const View counts = lower::cast(call.builder, lower::count_taps(call.builder, image.shape, window), ElementType::F32);
  const auto average = [&](Term sum, Term count) { return activated(sum / count); };
  return call.builder.map("average", ElementType::F32, average, pooled, counts);
}

View without_axes(const View& view, std::span<const int64_t> axes) {
  return {view.tensor, lower::without_axes(view.shape, axes)};
}

template <View (*kReduce)(const Call&, std::span<const int64_t>)>
View reduce(const Call& call) {
  const std::vector<int64_t> axes = call.integers(1);
  const View reduced = kReduce(call, axes);
  return call.options<schema::ReducerOptions>().keep_dims ? reduced : without_axes(reduced, axes);
}

View mean(const Call& call, std::span<const int64_t> axes) {
  if (call.is_quantized(0)) return quantized::mean(call.builder, call.quantized_input(0), axes, call.result());
  return lower::mean(call.builder, call.input(0), axes);
}

View sum(const Call& call, std::span<const int64_t> axes) {
  if (call.is_quantized(0)) return quantized::sum(call.builder, call.quantized_input(0), axes, call.result());
  return lower::reduce(call.builder, call.input(0), axes, Reducer::Sum);
}

template <Reducer kReducer>
View extreme(const Call& call, std::span<const int64_t> axes) {
  if (call.tensors.quantization(call.operand(0)) != call.tensors.quantization(call.output())) {
    throw Unsupported("with a change of scale");
  }
  return lower::reduce(call.builder, call.stored_input(0), axes, kReducer);
}

// Converters use this to count the elements of a shape.
View product(const Call& call, std::span<const int64_t> axes) {
  const View input = call.input(0);
  const std::vector<int64_t> factors = call.integers(0);
  if (input.shape.size() != 1 || axes.empty()) throw Unsupported("over anything but a list");
  lower::resolve_axis(axes.front(), 1);
  ir::Value all = 1;
  for (const int64_t factor : factors) all = ir::compute(ir::Opcode::Multiply, ir::lane_of(call.type(0)), all, factor);
  return call.builder.constant("product", {call.type(0), {1}}, Shape{all});
}

template <Reducer kReducer>
View find_extreme(const Call& call) {
  const int64_t axis = call.integer(1);
  const ElementType type = call.result_type() == ElementType::I64 ? ElementType::I64 : ElementType::I32;
  return without_axes(lower::find_extreme(call.builder, call.input(0), axis, {kReducer, false, type}), Shape{axis});
}

View softmax(const Call& call) {
  const float beta = call.options<schema::SoftmaxOptions>().beta;
  if (!std::isfinite(beta) || beta <= 0) fail("its beta is {}, not a positive number", beta);
  if (!call.is_quantized(0)) return lower::softmax(call.builder, call.input(0), -1, beta);
  const ElementType type = call.result_type();
  if (type != call.type(0) && type != ElementType::I16) fail("it cannot make {} of {}", name(type), name(call.type(0)));
  return quantized::softmax(call.builder, call.quantized_input(0), beta, call.result());
}

View log_softmax(const Call& call) {
  if (!call.is_quantized(0)) return lower::log_softmax(call.builder, call.input(0), -1);
  return quantized::log_softmax(call.builder, call.quantized_input(0), {call.type(0), call.result().quantization});
}

View cumulative_sum(const Call& call) {
  const auto options = call.options<schema::CumsumOptions>();
  return lower::cumulative_sum(call.builder, call.input(0), call.integer(1), {options.exclusive, options.reverse});
}

View l2_normalize(const Call& call) {
  constexpr float kLeastNorm = 1e-6;
  if (call.options<schema::L2NormOptions>().activation != schema::Activation::NONE) {
    throw Unsupported("with a fused activation");
  }
  if (call.is_quantized(0)) return quantized::l2_normalize(call.builder, call.quantized_input(0), call.result());
  const View input = call.input(0);
  const View squares = call.builder.map("squares", ElementType::F32, [](Term x) { return x * x; }, input);
  const View sums = lower::reduce(call.builder, squares, Shape{-1}, Reducer::Sum);
  const auto norm_of = [&](Term sum) { return maximum(sqrt(sum), kLeastNorm); };
  return call.builder.map("normalized", ElementType::F32, std::divides(), input,
                          call.builder.map("norms", ElementType::F32, norm_of, sums));
}

constexpr Entry kOperators[] = {
    {Code::ARG_MAX, find_extreme<Reducer::Maximum>, kAny, "To i32 or i64"},
    {Code::ARG_MIN, find_extreme<Reducer::Minimum>, kAny, "To i32 or i64"},
    {Code::AVERAGE_POOL_2D, pool<Reducer::Sum>, kReal},
    {Code::CUMSUM, cumulative_sum, kIndices | kFloat},
    {Code::L2_NORMALIZATION, l2_normalize, only(ElementType::I8) | kFloat},
    {Code::LOG_SOFTMAX, log_softmax, only(ElementType::I8) | kFloat},
    {Code::MAX_POOL_2D, pool<Reducer::Maximum>, kReal},
    {Code::MEAN, reduce<mean>, kReal},
    {Code::REDUCE_ALL, reduce<extreme<Reducer::Minimum>>, kBool, "Of bools"},
    {Code::REDUCE_ANY, reduce<extreme<Reducer::Maximum>>, kBool, "Of bools"},
    {Code::REDUCE_MAX, reduce<extreme<Reducer::Maximum>>},
    {Code::REDUCE_MIN, reduce<extreme<Reducer::Minimum>>},
    {Code::REDUCE_PROD, reduce<product>, kIndices, "Of a constant list, as in shape arithmetic"},
    {Code::SOFTMAX, softmax, kReal, "Also from i8 to i16"},
    {Code::SUM, reduce<sum>},
};

}  // namespace

std::span<const Entry> reduction_operators() { return kOperators; }

}  // namespace npu::tflite
