// Operators that keep something from one sample to the next: resource variables, and the fused LSTM.
//
// An LSTM is unrolled. Its four gates' weights are stacked, so that one product serves them all. The input's products
// do not depend on earlier steps, and are taken for the whole sequence at once.
#include "codegen/import/tflite/layers.h"
#include "codegen/import/tflite/operators.h"
#include "codegen/ir/verify.h"
#include "codegen/lower/movement.h"
#include "codegen/lower/quantized/lstm.h"
#include "codegen/lower/quantized/operators.h"
#include "codegen/lower/real.h"
#include "codegen/lower/shapes.h"

namespace npu::tflite {
namespace {

using lower::Term;

std::vector<View> name_variable(const Call& call) {
  const auto options = call.options<schema::VarHandleOptions>();
  call.handles[call.output()] =
      format("variable {}{}{}", options.container, options.container.empty() ? "" : "/", options.shared_name);
  return {};
}

const std::string& variable_name(const Call& call) {
  const auto found = call.handles.find(call.operand(0));
  if (found == call.handles.end()) fail("'{}' is not a variable's handle", call.tensors.name(call.operand(0)));
  return found->second;
}

View read_variable(const Call& call) {
  const TensorType type = {call.result_type(), call.tensors.shape(call.output())};
  return call.variables.read(variable_name(call),
                             {.type = type, .quantization = call.tensors.quantization(call.output())});
}

std::vector<View> assign_variable(const Call& call) {
  call.variables.write(variable_name(call), call.input(1));
  return {};
}

// The importer has run the subgraph by now.
std::vector<View> call_once(const Call&) { return {}; }

// The positions of an LSTM's operands. Each of the first three starts four, one for each gate.
constexpr int kInputWeights = 1;
constexpr int kRecurrentWeights = 5;
constexpr int kBiases = 12;
constexpr int kHidden = 18;
constexpr int kCell = 19;

// The file's order is input, forget, candidate, output. Here the three gates with one activation come together.
constexpr int kGateOrder[] = {0, 1, 3, 2};

void expect_plain_lstm(const Call& call, const schema::UnidirectionalSequenceLSTMOptionsT& options) {
  if (options.activation != schema::Activation::TANH) throw Unsupported("with an activation other than TANH");
  if (options.diagonal_recurrent_tensors) throw Unsupported("with diagonal recurrent weights");
  if (!call.has_operand(kInputWeights)) throw Unsupported("with coupled input and forget gates");
  if (call.has_operand(10)) throw Unsupported("with peepholes");
  if (call.has_operand(16)) throw Unsupported("with a projection");
  if (call.has_operand(21)) throw Unsupported("with layer normalisation");
  for (const int position : {kHidden, kCell}) {
    const int32_t index = call.operand(position);
    if (!call.tensors.declared(index).is_variable()) fail("'{}' is not a variable", call.tensors.name(index));
  }
}

// Gives [rows, 4 * units] from [rows, depth].
using Projection = std::function<View(const View&)>;

View stack_gates(const Call& call, const Shape& shape, const std::function<View(int)>& read_gate) {
  std::vector<View> gates;
  for (const int gate : kGateOrder) {
    const View& view = gates.emplace_back(read_gate(gate));
    if (view.shape != shape)
      fail("'{}' is {}, not {}", call.builder[view].name, to_string(view.shape), to_string(shape));
  }
  return lower::concatenate(call.builder, gates, 0);
}

Projection read_projection(const Call& call, int source, int first_weights, const Shape& shape) {
  lower::Builder& builder = call.builder;
  std::optional<View> bias;
  if (first_weights == kInputWeights)
    bias = stack_gates(call, {shape[0]}, [&](int gate) { return call.input(kBiases + gate); });
  if (!call.is_quantized(0)) {
    const View weights = stack_gates(call, shape, [&](int gate) { return call.real_input(first_weights + gate); });
    return [&builder, weights, bias](const View& rows) {
      const View sums = lower::multiply_matrices(builder, {rows}, {weights}, true);
      return bias ? builder.map("biased", ElementType::F32, std::plus(), sums, *bias) : sums;
    };
  }
  constexpr quantized::Result kResult = quantized::LstmCell::kGateInput;
  const Quantization from = call.quantized_input(source).quantization;
  quantized::SumScaling scaling = {.bias = bias};
  const View weights = stack_gates(call, shape, [&](int gate) {
    const Weights read = read_weights(call, first_weights + gate, 0, from.scale, kResult.quantization.scale);
    if (read.factor.zero != 0 || read.sum_factors.size() != 1)
      throw Unsupported("with weights that are not symmetric and per-tensor");
    if (read.factor.view.shape == shape)
      scaling.factors.insert(scaling.factors.end(), shape[0], read.sum_factors.front());
    return read.factor.view;
  });
  return [&builder, weights, scaling, from](const View& rows) {
    const View sums = lower::multiply_matrices(builder, {rows, from.zero_point}, {weights}, true);
    return quantized::scale_sums(builder, sums, scaling, quantized::LstmCell::kGateInput);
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

struct Memory {
  View hidden;  // Both are [batch, units].
  View cell;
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
View unroll(const Call& call, const Cell& cell, const View& sequence) {
  lower::Builder& builder = call.builder;
  const int64_t steps = sequence.shape[0];
  const int64_t batch = sequence.shape[1];
  if (steps > static_cast<int64_t>(ir::kMaxPieces)) fail("it has {} steps, and the limit is {}", steps, ir::kMaxPieces);
  Memory memory = {lower::reshape(call.input_like(kHidden, sequence), {batch, -1})};
  memory.cell = lower::reshape(call.input(kCell), memory.hidden.shape);
  const int64_t units = memory.hidden.shape[1];

  const Projection project_hidden = read_projection(call, kHidden, kRecurrentWeights, {units, units});
  const View projected = read_projection(call, 0, kInputWeights,
                                         {units, sequence.shape[2]})(lower::reshape(sequence, {steps * batch, -1}));
  std::vector<View> results;
  for (int64_t step = 0; step < steps; ++step) {
    const View from_input = lower::slice(builder, projected, 0, {step * batch, batch});
    const View gate_inputs =
        builder.map("gate_inputs", builder.type(projected), std::plus(), project_hidden(memory.hidden), from_input);
    memory = take_step(builder, cell, gate_inputs, memory);
    results.push_back(memory.hidden);
  }
  const View all = lower::concatenate(builder, results, 0);
  for (const auto& [position, value] : {std::pair(kHidden, memory.hidden), {kCell, memory.cell}}) {
    const std::string& name = call.tensors.name(call.operand(position));
    const ir::TensorId after = builder.publish(lower::reshape(value, call.input(position).shape), name + "/next",
                                               call.tensors.quantization(call.operand(position)));
    call.variables.write(name, lower::whole(call.graph, after));
  }
  return lower::reshape(all, {steps, batch, units});
}

View lstm(const Call& call) {
  const auto options = call.options<schema::UnidirectionalSequenceLSTMOptions>();
  expect_plain_lstm(call, options);
  const View input = call.input(0);
  if (input.shape.size() != 3) fail("its input is {}, which is not three dimensions", to_string(input.shape));
  const auto time_first = [&](const View& view) {
    return options.time_major ? view : lower::transpose(call.builder, view, Shape{1, 0, 2});
  };
  if (!call.is_quantized(0)) return time_first(unroll(call, FloatCell{options.cell_clip}, time_first(input)));
  const quantized::LstmCell cell(call.builder, call.quantized_input(kCell).quantization.scale, options.cell_clip,
                                 {call.type(0), call.quantized_input(kHidden).quantization});
  return time_first(unroll(call, cell, time_first(input)));
}

constexpr Entry kOperators[] = {
    {Code::ASSIGN_VARIABLE, assign_variable, kAny, "", 1},
    {Code::CALL_ONCE, call_once, kAny, "Run in the compiler, to give variables their first values", std::nullopt},
    {Code::READ_VARIABLE, read_variable, kAny, "", std::nullopt},
    {Code::UNIDIRECTIONAL_SEQUENCE_LSTM, lstm, kSigned | kFloat,
     "Unrolled. As in TFLite Micro: no peepholes, projection, coupled gates or layer normalisation"},
    {Code::VAR_HANDLE, name_variable, kAny, "", std::nullopt},
};

}  // namespace

std::span<const Entry> state_operators() { return kOperators; }

}  // namespace npu::tflite
