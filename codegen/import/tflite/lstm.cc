// An LSTM is unrolled. Its four gates' weights are stacked, so that one product serves them all. The input's products
// do not depend on earlier steps, and are taken for the whole sequence at once.
#include "codegen/import/tflite/lstm.h"

#include "codegen/import/tflite/layers.h"
#include "codegen/ir/verify.h"
#include "codegen/lower/movement.h"
#include "codegen/lower/quantized/lstm.h"
#include "codegen/lower/quantized/operators.h"
#include "codegen/lower/real.h"
#include "codegen/lower/shapes.h"

namespace npu::tflite {
namespace {

using lower::Term;

// The positions of the operands. Each of the first three starts four, one for each gate.
constexpr int kInputWeights = 1;
constexpr int kRecurrentWeights = 5;
constexpr int kBiases = 12;
constexpr int kForgetPeepholes = 10;
constexpr int kProjection = 16;
constexpr int kHidden = 18;
constexpr int kCell = 19;
constexpr int kForgetNorm = 21;

// The file's order is input, forget, candidate, output. Here the three gates with one activation come together.
constexpr int kGateOrder[] = {0, 1, 3, 2};

void expect_plain_lstm(const Call& call, const schema::UnidirectionalSequenceLSTMOptionsT& options) {
  if (options.activation != schema::Activation::TANH) throw Unsupported("with an activation other than TANH");
  if (options.diagonal_recurrent_tensors) throw Unsupported("with diagonal recurrent weights");
  if (!call.has_operand(kInputWeights)) throw Unsupported("with coupled input and forget gates");
  if (call.has_operand(kForgetPeepholes)) throw Unsupported("with peepholes");
  if (call.has_operand(kProjection)) throw Unsupported("with a projection");
  if (call.has_operand(kForgetNorm)) throw Unsupported("with layer normalisation");
}

struct Memory {
  View hidden;  // Both are [batch, units].
  View cell;
};

View stack_gates(const Call& call, const Shape& shape, const std::function<View(int)>& read_gate) {
  std::vector<View> gates;
  for (const int gate : kGateOrder) {
    const View& view = gates.emplace_back(read_gate(gate));
    if (view.shape != shape) {
      fail("'{}' is {}, not {}", call.builder[view].name, to_string(view.shape), to_string(shape));
    }
  }
  return lower::concatenate(call.builder, gates, 0);
}

// What the input or the hidden state adds to the gates: [rows, 4 * units] from [rows, depth].
using Contribution = std::function<View(const View&)>;

// The four weights from `first` on have `shape`, and multiply the operand at `source`.
Contribution read_contribution(const Call& call, int source, int first, const Shape& shape, std::optional<View> bias) {
  lower::Builder& builder = call.builder;
  if (!call.is_quantized(0)) {
    const View weights = stack_gates(call, shape, [&](int gate) { return call.real_input(first + gate); });
    return [&builder, weights, bias](const View& rows) {
      const View sums = lower::multiply_matrices(builder, {rows}, {weights}, true);
      return bias ? builder.map("biased", ElementType::F32, std::plus(), sums, *bias) : sums;
    };
  }
  static constexpr quantized::Result kResult = quantized::LstmCell::kGateInput;
  const Quantization from = call.quantized_input(source).quantization;
  quantized::SumScaling scaling = {.bias = std::move(bias)};
  const View weights = stack_gates(call, shape, [&](int gate) {
    const Weights read = read_weights(call, first + gate, 0, from.scale, kResult.quantization.scale);
    if (read.factor.zero != 0 || read.sum_factors.size() != 1) {
      throw Unsupported("with weights that have a zero point, or several scales");
    }
    scaling.factors.insert(scaling.factors.end(), shape[0], read.sum_factors.front());
    return read.factor.view;
  });
  return [&builder, weights, scaling, from](const View& rows) {
    const View sums = lower::multiply_matrices(builder, {rows, from.zero_point}, {weights}, true);
    return quantized::scale_sums(builder, sums, scaling, kResult);
  };
}

struct FloatCell {
  float clip = 0;

  static Term gate(Term x) { return lower::logistic(x); }
  static Term candidate(Term x) { return lower::tanh(x); }
  static Term next_hidden(Term cell, Term output_gate) { return lower::tanh(cell) * output_gate; }

  Term next_cell(Term cell, Term forget_gate, Term input_gate, Term candidate) const {
    const Term kept = forget_gate * cell;
    const Term sum = kept + input_gate * candidate;
    return clip > 0 ? clamp(sum, -clip, clip) : sum;
  }
};

template <typename Cell>
Memory take_step(lower::Builder& builder, const Cell& cell, const View& gate_inputs, const Memory& memory) {
  const ElementType type = builder.type(gate_inputs);
  const int64_t units = memory.cell.shape[1];
  const auto part = [&](const View& all, int64_t first, int64_t count) {
    return lower::slice(builder, all, 1, {first * units, count * units});
  };
  const View gates = builder.map("gates", type, [&](Term x) { return cell.gate(x); }, part(gate_inputs, 0, 3));
  const View input_gate = part(gates, 0, 1);
  const View forget_gate = part(gates, 1, 1);
  const auto update = [&](Term old, Term forget, Term input, Term x) {
    return cell.next_cell(old, forget, input, cell.candidate(x));
  };
  const View next = builder.map("cell", type, update, memory.cell, forget_gate, input_gate, part(gate_inputs, 3, 1));
  const auto emit = [&](Term now, Term output) { return cell.next_hidden(now, output); };
  return {builder.map("hidden", builder.type(memory.hidden), emit, next, part(gates, 2, 1)), next};
}

// `sequence` and the result are [steps, batch, features].
template <typename Cell>
View unroll(const Call& call, const Cell& cell, const View& sequence, Memory memory) {
  lower::Builder& builder = call.builder;
  const int64_t steps = sequence.shape[0];
  const int64_t batch = sequence.shape[1];
  const int64_t depth = sequence.shape[2];
  const int64_t units = memory.hidden.shape[1];
  if (steps > static_cast<int64_t>(ir::kMaxPieces)) fail("it has {} steps, and the limit is {}", steps, ir::kMaxPieces);

  const View bias = stack_gates(call, {units}, [&](int gate) { return call.input(kBiases + gate); });
  const Contribution of_input = read_contribution(call, 0, kInputWeights, {units, depth}, bias);
  const Contribution of_hidden = read_contribution(call, kHidden, kRecurrentWeights, {units, units}, std::nullopt);
  const View of_all_inputs = of_input(lower::reshape(sequence, {-1, depth}));
  std::vector<View> results;
  for (int64_t step = 0; step < steps; ++step) {
    const View part = lower::slice(builder, of_all_inputs, 0, {step * batch, batch});
    const View gate_inputs =
        builder.map("gate_inputs", builder.type(part), std::plus(), of_hidden(memory.hidden), part);
    memory = take_step(builder, cell, gate_inputs, memory);
    results.push_back(memory.hidden);
  }
  call.write_state(kHidden, memory.hidden);
  call.write_state(kCell, memory.cell);
  return lower::reshape(lower::concatenate(builder, results, 0), {steps, batch, units});
}

}  // namespace

View lstm(const Call& call) {
  const auto options = call.options<schema::UnidirectionalSequenceLSTMOptions>();
  expect_plain_lstm(call, options);
  const View input = call.input(0);
  if (input.shape.size() != 3) fail("its input is {}, which is not three dimensions", to_string(input.shape));
  const auto time_first = [&](const View& view) {
    return options.time_major ? view : lower::transpose(call.builder, view, Shape{1, 0, 2});
  };
  const View sequence = time_first(input);
  const Shape shape = {sequence.shape[1], element_count(call.input(kBiases).shape)};
  const Memory memory = {call.read_state(kHidden, shape), call.read_state(kCell, shape)};
  call.input_like(kHidden, input);
  if (!call.is_quantized(0)) return time_first(unroll(call, FloatCell{options.cell_clip}, sequence, memory));
  const quantized::LstmCell cell(call.builder, call.quantized_input(kCell).quantization.scale, options.cell_clip,
                                 {call.type(0), call.quantized_input(kHidden).quantization});
  return time_first(unroll(call, cell, sequence, memory));
}

}  // namespace npu::tflite
