#include "runtime/check/inputs.h"

#include <algorithm>
#include <limits>

#include "runtime/check/random_values.h"

namespace npu::runtime {
namespace {

enum class Kind { Noise, Quiet, Extremes, Ties, Special };

// The step at which the graph quantizes a float input: the constant that its first reader divides it by.
float find_step(const ir::Graph& graph, ir::TensorId input) {
  std::vector<bool> holds_input(graph.tensors.size());
  holds_input[input] = true;
  for (const ir::Operator& op : graph.operators) {
    if (std::ranges::none_of(op.reads(), [&](const ir::View* view) { return holds_input[view->tensor]; })) continue;
    holds_input[op.output] = op.only_copies() || op.expression.nodes.back().opcode == ir::Opcode::Side;
    for (const ir::Node& node : op.expression.nodes) {
      if (node.opcode != ir::Opcode::Divide || node.lane != ir::Lane::F32) continue;
      if (const auto step = op.expression.constant_value(node.arguments[1])) return ir::to_float(*step);
    }
  }
  return 1.0F / 128;
}

ir::Value draw_float(Random& random, Kind kind, float step) {
  const auto steps = [&](int64_t limit) { return static_cast<float>(random.between(-limit, limit)); };
  const float noise = steps(1 << 24) * 0x1p-16F * step;  // As wide as 8 bits can be, whatever their zero point.
  switch (kind) {
    case Kind::Quiet:
      return ir::from_float(noise / 32);
    case Kind::Extremes:
      return ir::from_float(random.pick({-300.0F, 300.0F, 0.0F, -0.0F, 1e-38F}) * step);
    case Kind::Ties:
      return ir::from_float((steps(255) + 0.5F) * step);
    default:
      return ir::from_float(noise);
  }
}

// A sum of multiples of a power of two is halfway between two results far more often than a sum of any numbers.
int64_t draw_integer(Random& random, Kind kind, const ir::Tensor& tensor) {
  const Interval range = value_range(tensor.type.element);
  const bool may_index = byte_size(tensor.type.element) >= 4 && !tensor.quantization;
  const int64_t zero = tensor.quantization ? tensor.quantization->zero_point : 0;
  switch (kind) {
    case Kind::Quiet:
      return may_index ? random.between(0, 1) : zero + random.between(-8, 8);
    case Kind::Extremes:
      return random.pick({range.min, range.max, zero});
    case Kind::Ties:
      return zero + random.between(-3, 3) * (int64_t{1} << (may_index ? 0 : 8 * byte_size(tensor.type.element) - 3));
    default:
      return may_index && kind == Kind::Noise ? random.between(0, int64_t{1} << random.between(1, 14))
                                              : any_value(random, range);
  }
}

// There are few of them, since many NaNs would flood every result.
void scatter_special_values(Random& random, ElementType type, std::span<uint8_t> bytes) {
  using Limits = std::numeric_limits<float>;
  const auto put = [&](ir::Value value) {
    ir::store_value(type, bytes.data(), random.between(0, std::ssize(bytes) / byte_size(type) - 1), value);
  };
  for (int i = 0; i < 8; ++i) put(extreme_value(random, type));
  if (!is_float(type)) return;
  for (const float value : {Limits::denorm_min(), Limits::infinity(), -Limits::infinity(), Limits::quiet_NaN()})
    put(ir::from_float(value));
}

void fill_sample(Random& random, Kind kind, const ir::Tensor& tensor, float step, std::span<uint8_t> bytes) {
  const ElementType type = tensor.type.element;
  fill(type, bytes,
       [&] { return is_float(type) ? draw_float(random, kind, step) : draw_integer(random, kind, tensor); });
  if (kind == Kind::Special) scatter_special_values(random, type, bytes);
}

}  // namespace

Batch make_inputs(const ir::Graph& graph, int64_t samples, uint64_t seed) {
  Random random(seed);
  Batch inputs = make_outputs(graph.ports(graph.inputs), {.samples = samples, .has_sample_dimension = true});
  for (size_t port = 0; port < graph.inputs.size(); ++port) {
    const ir::Tensor& tensor = graph[graph.inputs[port]];
    const float step = is_float(tensor.type.element) ? find_step(graph, graph.inputs[port]) : 1;
    for (int64_t sample = 0; sample < samples; ++sample) {
      if (tensor.required) {
        std::ranges::copy(*tensor.required, inputs.sample(port, sample).begin());
      } else {
        fill_sample(random, static_cast<Kind>(sample % kKindsOfSample), tensor, step, inputs.sample(port, sample));
      }
    }
  }
  return inputs;
}

}  // namespace npu::runtime
