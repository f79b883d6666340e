// Recurrent layers, unrolled. The inputs' share of the gates is one product for all steps, and each step adds the
// hidden state's.
#include <algorithm>

#include <llvm/ADT/STLExtras.h>

#include "codegen/import/onnx/operators.h"
#include "codegen/import/onnx/operators/activations.h"
#include "codegen/ir/verify.h"
#include "codegen/lower/movement.h"
#include "codegen/lower/shapes.h"
#include "codegen/lower/sums.h"

namespace npu::onnx {
namespace {

constexpr ElementType kF32 = ElementType::F32;

enum Input { kSequence, kWeights, kRecurrence, kBias, kLengths, kHidden, kCell, kPeepholes };

// In the order of the weights' rows.
enum LstmGate { kInputGate, kOutputGate, kForgetGate, kCellGate };
enum GruGate { kUpdateGate, kResetGate, kCandidate };

using Function = std::function<Term(Term)>;

// As many for each direction as there are `defaults`. The parameters are dealt out in turn to those that take them.
std::vector<Function> read_functions(const Node& node, int64_t directions, const std::vector<std::string>& defaults) {
  std::vector<std::string> names = node.texts("activations");
  for (int64_t i = 0; !node.has("activations") && i < directions; ++i) llvm::append_range(names, defaults);
  const int64_t count = directions * std::ssize(defaults);
  if (std::ssize(names) != count) fail("it has {} activations, not {}", names.size(), count);
  std::vector<float> alphas = node.reals("activation_alpha");
  std::vector<float> betas = node.reals("activation_beta");
  const auto deal = [](std::vector<float>& given, std::optional<float> otherwise) {
    if (!otherwise || given.empty()) return otherwise.value_or(0);
    const float first = given.front();
    given.erase(given.begin());
    return first;
  };
  std::vector<Function> functions;
  for (const std::string& name : names) {
    const Activation& activation = find_activation(name);
    functions.emplace_back([apply = activation.apply, alpha = deal(alphas, activation.alpha),
                            beta = deal(betas, activation.beta)](Term x) { return apply(x, alpha, beta); });
  }
  return functions;
}

// The hidden state, and for an LSTM then the cell's. Each is [batch, units].
using State = std::vector<View>;

class Layer {
 public:
  static Value lstm(Node& node) {
    return Layer(node, 4, {"Sigmoid", "Tanh", "Tanh"}).run(&Layer::advance_lstm, {kHidden, kCell});
  }
  static Value gru(Node& node) { return Layer(node, 3, {"Sigmoid", "Tanh"}).run(&Layer::advance_gru, {kHidden}); }
  static Value rnn(Node& node) { return Layer(node, 1, {"Tanh"}).run(&Layer::advance_rnn, {kHidden}); }

 private:
  // From the input's share of one step's gates, [batch, gates * units].
  using Advance = State (Layer::*)(const View& share, const State& state);

  Layer(Node& node, int64_t gates, const std::vector<std::string>& default_functions)
      : node_(node),
        builder_(node.builder),
        heading_(node.choice("direction", {"forward", "reverse", "bidirectional"})),
        directions_(heading_ == "bidirectional" ? 2 : 1),
        has_batch_first_(node.flag("layout")),
        functions_(read_functions(node, directions_, default_functions)),
        gates_(gates) {
    if (node.input(kSequence).rank() != 3 || node.input(kRecurrence).rank() != 3)
      fail("its input and weights do not have 3 dimensions");
    sequence_ = elements(builder_, swap_if_batch_first(node.input(kSequence)));
    steps_ = sequence_.shape[0];
    batch_ = sequence_.shape[1];
    units_ = node.input(kRecurrence).shape[2];
    if (steps_ > static_cast<int64_t>(ir::kMaxPieces))
      throw Unsupported(format("over more than {} steps", ir::kMaxPieces));
    if (node.integer("hidden_size", units_) != units_) fail("its hidden size is not its weights' {}", units_);
  }

  Value run(Advance advance, const std::vector<Input>& parts_of_state) {
    std::vector<View> outputs;
    std::vector<std::vector<View>> final_parts(parts_of_state.size());
    for (direction_ = 0; direction_ < directions_; ++direction_) {
      State state(parts_of_state.size());
      std::ranges::transform(parts_of_state, state.begin(), [&](Input input) { return initial(input); });
      outputs.push_back(run_direction(advance, state));
      for (size_t i = 0; i < state.size(); ++i) final_parts[i].push_back(state[i]);
    }
    for (const std::vector<View>& finals : final_parts) {
      const View all = lower::reshape(lower::concatenate(builder_, finals, 0), {directions_, batch_, units_});
      node_.later_outputs.push_back(swap_if_batch_first(plain(all)));
    }
    const Value result = plain(lower::concatenate(builder_, outputs, 1));
    return has_batch_first_ ? transposed(builder_, result, {2, 0, 1, 3}) : result;
  }

  Value swap_if_batch_first(const Value& value) {
    return has_batch_first_ ? transposed(builder_, value, {1, 0, 2}) : value;
  }

  // This direction's part of an input.
  View part(const Value& value, Input input, const Shape& shape) {
    TensorType wanted = {kF32, shape};
    wanted.shape.insert(wanted.shape.begin(), directions_);
    const TensorType given = {builder_.type(value), value.shape};
    if (given != wanted)
      fail("its input {} is {}, not {}", static_cast<int>(input), to_string(given), to_string(wanted));
    return lower::reshape(lower::slice(builder_, elements(builder_, value), 0, {direction_}), shape);
  }
  View part(Input input, const Shape& shape) { return part(node_.input(input), input, shape); }

  View initial(Input input) {
    if (node_.has_input(input)) return part(swap_if_batch_first(node_.input(input)), input, {batch_, units_});
    return lower::broadcast_to(builder_, builder_.number(0), {batch_, units_});
  }

  // Reads this direction's weights, and gives the inputs' share of the gates, as [steps, batch, gates * units].
  View prepare() {
    const int64_t rows = gates_ * units_;
    View sums = lower::multiply_matrices(builder_, {sequence_}, {part(kWeights, {rows, sequence_.shape[2]})}, true);
    recurrence_ = part(kRecurrence, {rows, units_});
    if (node_.kind == "GRU" && !node_.flag("linear_before_reset")) {
      candidate_weights_ = lower::slice(builder_, recurrence_, 0, {kCandidate * units_, units_});
      recurrence_ = lower::slice(builder_, recurrence_, 0, {0, kCandidate * units_});
    }
    if (node_.has_input(kPeepholes)) peepholes_ = part(kPeepholes, {3 * units_});
    if (!node_.has_input(kBias)) return sums;
    const View biases = lower::reshape(part(kBias, {2 * rows}), {2, rows});
    if (!node_.flag("linear_before_reset"))
      return add(sums, lower::reduce(builder_, biases, Shape{0}, ir::Reducer::Sum));
    recurrent_bias_ = lower::slice(builder_, biases, 0, {1});
    return add(sums, lower::slice(builder_, biases, 0, {0}));
  }

  // Gives [steps, 1, batch, units].
  View run_direction(Advance advance, State& state) {
    const View shares = prepare();
    std::vector<View> outputs(steps_);
    for (int64_t i = 0; i < steps_; ++i) {
      const int64_t step = heading_ == "reverse" || direction_ == 1 ? steps_ - 1 - i : i;
      const State next =
          (this->*advance)(lower::reshape(lower::slice(builder_, shares, 0, {step}), {batch_, -1}), state);
      outputs[step] = lower::reshape(while_running(step, next[0], builder_.number(0)), {1, 1, batch_, units_});
      for (size_t k = 0; k < state.size(); ++k) state[k] = while_running(step, next[k], state[k]);
    }
    return lower::concatenate(builder_, outputs, 0);
  }

  View add(const View& a, const View& b) { return builder_.map("sums", kF32, std::plus(), a, b); }
  View multiply(const View& a, const View& b) { return builder_.map("products", kF32, std::multiplies(), a, b); }
  View recur(const View& hidden, const View& weights) {
    return lower::multiply_matrices(builder_, {hidden}, {weights}, true);
  }
  View gate_of(const View& all, int64_t gate) { return lower::slice(builder_, all, -1, {gate * units_, units_}); }
  const Function& function(size_t index) const {
    return functions_[direction_ * functions_.size() / directions_ + index];
  }

  View activate(size_t index, const View& sums) {
    const float limit = node_.real("clip", 0);
    const auto formula = [&](Term x) { return function(index)(limit > 0 ? clamp(x, -limit, limit) : x); };
    return builder_.map("gate", kF32, formula, sums);
  }

  State advance_rnn(const View& share, const State& state) {
    return {activate(0, add(recur(state[0], recurrence_), share))};
  }

  // The reset gate scales the candidate's recurrent share, or else the state that gives that.
  State advance_gru(const View& share, const State& state) {
    const View& hidden = state[0];
    View recurrent = recur(hidden, recurrence_);
    if (recurrent_bias_) recurrent = add(recurrent, *recurrent_bias_);
    const auto open = [&](GruGate gate) {
      const View of_input = gate_of(share, gate);
      return activate(0, add(of_input, gate_of(recurrent, gate)));
    };
    const View reset = open(kResetGate);
    const View of_hidden = candidate_weights_ ? recur(multiply(reset, hidden), *candidate_weights_)
                                              : multiply(reset, gate_of(recurrent, kCandidate));
    const View candidate = activate(1, add(gate_of(share, kCandidate), of_hidden));
    const auto blend = [](Term update, Term old, Term fresh) {
      const Term kept = update * old;
      return kept + (1 - update) * fresh;
    };
    return {builder_.map("hidden", kF32, blend, open(kUpdateGate), hidden, candidate)};
  }

  State advance_lstm(const View& share, const State& state) {
    const View gates = add(recur(state[0], recurrence_), share);
    const View& cell = state[1];
    const auto open = [&](LstmGate gate, const View& seen_cell) {
      const View sums = gate_of(gates, gate);
      return activate(0, peepholes_ ? add(sums, multiply(seen_cell, gate_of(*peepholes_, gate))) : sums);
    };
    const View input = open(kInputGate, cell);
    const auto complement = [](Term x) { return 1 - x; };
    const View forget =
        node_.flag("input_forget") ? builder_.map("gate", kF32, complement, input) : open(kForgetGate, cell);
    const View kept = multiply(forget, cell);
    const View next = add(kept, multiply(input, activate(1, gate_of(gates, kCellGate))));
    const auto emit = [&](Term gate, Term c) { return gate * function(2)(c); };
    return {builder_.map("hidden", kF32, emit, open(kOutputGate, next), next), next};
  }

  // `running` for the sequences that are longer than `step`, and `ended` for the rest.
  View while_running(int64_t step, const View& running, const View& ended) {
    if (!node_.has_input(kLengths)) return running;
    const View lengths = lower::reshape(elements(builder_, node_.input(kLengths)), {batch_, 1});
    const auto choose = [&](Term length, Term a, Term b) {
      return select(convert(less(step, length), ir::Lane::F32), a, b);
    };
    return builder_.map("chosen", kF32, choose, lengths, running, ended);
  }

  Node& node_;
  Builder& builder_;
  std::string_view heading_;
  int64_t directions_;
  bool has_batch_first_;
  std::vector<Function> functions_;
  int64_t gates_;
  View sequence_;  // [steps, batch, features]
  int64_t steps_ = 0;
  int64_t batch_ = 0;
  int64_t units_ = 0;

  // The direction that is being unrolled, and its weights.
  int64_t direction_ = 0;
  View recurrence_;
  std::optional<View> candidate_weights_;  // Of a GRU that resets first.
  std::optional<View> recurrent_bias_;     // Of one that resets last.
  std::optional<View> peepholes_;
};

constexpr std::string_view kUnrolled = "Unrolled, for up to 4096 steps";

constexpr auto kOperators = std::to_array<Operator>({
    {"GRU", Types::Floats, Layer::gru,
     "activation_alpha activation_beta activations clip direction hidden_size layout linear_before_reset", kUnrolled},
    {"LSTM", Types::Floats, Layer::lstm,
     "activation_alpha activation_beta activations clip direction hidden_size input_forget layout", kUnrolled},
    {"RNN", Types::Floats, Layer::rnn, "activation_alpha activation_beta activations clip direction hidden_size layout",
     kUnrolled},
});

}  // namespace

std::span<const Operator> recurrent_operators() { return kOperators; }

}  // namespace npu::onnx
