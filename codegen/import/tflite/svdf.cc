// Each filter of an SVDF makes one feature of a sample, and remembers its last few. A unit weighs the memories of
// `rank` filters over time.
#include "codegen/import/tflite/svdf.h"

#include "codegen/lower/movement.h"
#include "codegen/lower/quantized/operators.h"
#include "codegen/lower/real.h"
#include "codegen/lower/shapes.h"
#include "codegen/lower/sums.h"

namespace npu::tflite {
namespace {

using lower::Term;

enum Operand { kInput, kFeatureWeights, kTimeWeights, kBias, kMemory };

// From [batch, filters] to the memories, as [batch, filters, length], which lose their oldest.
View remember(const Call& call, const View& features, int64_t length) {
  const Shape stored = {features.shape[0], features.shape[1] * length};
  const View earlier = lower::reshape(call.read_state(kMemory, stored), {stored[0], -1, length});
  std::vector<View> parts = {lower::with_new_axis(features, 2)};
  if (length > 1) parts.insert(parts.begin(), lower::slice(call.builder, earlier, 2, {1, length - 1}));
  View memories = lower::concatenate(call.builder, parts, 2);
  call.write_state(kMemory, {memories.tensor, stored});
  return memories;
}

View sum_units(const Call& call, const View& products, int64_t units) {
  const View rows = lower::reshape(products, {products.shape[0], units, -1});
  return lower::reshape(lower::reduce(call.builder, rows, Shape{2}, ir::Reducer::Sum), {-1, units});
}

View float_svdf(const Call& call, int64_t units, quantized::Activation activation) {
  lower::Builder& builder = call.builder;
  const View features =
      lower::multiply_matrices(builder, {call.input(kInput)}, {call.real_input(kFeatureWeights)}, true);
  const View weights = call.real_input(kTimeWeights);
  const View memories = remember(call, features, weights.shape[1]);
  View sums = sum_units(call, builder.map("products", ElementType::F32, std::multiplies(), memories, weights), units);
  if (call.has_operand(kBias)) {
    sums = builder.map("biased", ElementType::F32, std::plus(), sums, lower::reshape(call.input(kBias), {units}));
  }
  return builder.map("activated", ElementType::F32, [&](Term x) { return activate(x, activation); }, sums);
}

// As in TFLite Micro, the result's range stands for the activation. A feature saturates before it gets its zero point,
// and so may wrap around.
View quantized_svdf(const Call& call, int64_t units) {
  lower::Builder& builder = call.builder;
  const quantized::Input input = call.quantized_input(kInput);
  const quantized::Input filters = call.quantized_input(kFeatureWeights);
  const quantized::Input weights = call.quantized_input(kTimeWeights);
  const quantized::Result result = call.result();
  const std::optional<Quantization> kept = call.tensors.quantization(call.operand(kMemory));
  if (!kept || !call.is_quantized(kTimeWeights)) throw Unsupported("with a memory that is not quantized");
  const ElementType type = call.tensors.element_type(call.operand(kMemory));
  if (type != builder.type(weights.view)) fail("its memory is of {}, and its weights over time are not", name(type));

  const double to_memory = double{input.quantization.scale} * filters.quantization.scale / kept->scale;
  const auto scale = [&](Term sum) {
    return clamp(quantized::rescale(sum, to_memory), value_range(type).min, value_range(type).max) + kept->zero_point;
  };
  const View sums =
      lower::multiply_matrices(builder, {input.view, input.quantization.zero_point}, {filters.view}, true);
  const View features = builder.map("features", kept->zero_point == 0 ? type : ElementType::I32, scale, sums);
  const View memories = remember(call, lower::cast(builder, features, type), weights.view.shape[1]);
  const auto weigh = [&](Term x, Term weight) { return (x - kept->zero_point) * weight; };
  const View products = builder.map("products", ElementType::I32, weigh, memories, weights.view);

  quantized::SumScaling scaling = {{double{kept->scale} * weights.quantization.scale / result.quantization.scale}};
  if (call.has_operand(kBias)) scaling.bias = call.input(kBias);
  return quantized::scale_sums(builder, sum_units(call, products, units), scaling, result);
}

}  // namespace

View svdf(const Call& call) {
  const auto options = call.options<schema::SVDFOptions>();
  const Shape input = call.input(kInput).shape;
  const Shape filters = call.input(kFeatureWeights).shape;
  const Shape weights = call.input(kTimeWeights).shape;
  if (input.size() != 2 || filters.size() != 2 || weights.size() != 2 || weights[0] != filters[0]) {
    fail("its input {} and its weights {} and {} do not fit", to_string(input), to_string(filters), to_string(weights));
  }
  if (options.rank < 1 || filters[0] % options.rank != 0) fail("{} filters have no rank {}", filters[0], options.rank);
  const int64_t units = filters[0] / options.rank;
  return call.is_quantized(kInput) ? quantized_svdf(call, units) : float_svdf(call, units, convert(options.activation));
}

}  // namespace npu::tflite
