// LSTM, unrolled. The inputs' share of the gates is one product for all steps, and each step adds the hidden state's.
#include <algorithm>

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
enum Gate { kInputGate, kOutputGate, kForgetGate, kCellGate };  // In the order of the weights' rows.

using Function = std::function<Term(Term)>;

// Three for each direction: of the gates, of the cell's input, and of its output. The parameters are dealt out in turn
// to those that take them.
std::vector<Function> read_functions(const Node& node, int64_t directions) {
  std::vector<std::string> names = node.texts("activations");
  for (int64_t i = 0; !node.has("activations") && i < directions; ++i)
    names.insert(names.end(), {"Sigmoid", "Tanh", "Tanh"});
  if (std::ssize(names) != 3 * directions) fail("it has {} activations, not {}", names.size(), 3 * directions);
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

// Each is [batch, units].
struct State {
  View hidden;
  View cell;
};

class Lstm {
 public:
  explicit Lstm(Node& node)
      : node_(node),
        builder_(node.builder),
        heading_(node.choice("direction", {"forward", "reverse", "bidirectional"})),
        directions_(heading_ == "bidirectional" ? 2 : 1),
        has_batch_first_(node.flag("layout")),
        functions_(read_functions(node, directions_)) {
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

  Value run() {
    std::vector<View> outputs;
    std::vector<View> hiddens;
    std::vector<View> cells;
    for (direction_ = 0; direction_ < directions_; ++direction_) {
      State state = {initial(kHidden), initial(kCell)};
      outputs.push_back(run_direction(state));
      hiddens.push_back(state.hidden);
      cells.push_back(state.cell);
    }
    for (const std::vector<View>& finals : {hiddens, cells}) {
      const View all = lower::reshape(lower::concatenate(builder_, finals, 0), {directions_, batch_, units_});
      node_.later_outputs.push_back(swap_if_batch_first(plain(all)));
    }
    const Value result = plain(lower::concatenate(builder_, outputs, 1));
    return has_batch_first_ ? transposed(builder_, result, {2, 0, 1, 3}) : result;
  }

 private:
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

  // [steps, batch, 4 * units]
  View inputs_share() {
    View sums =
        lower::multiply_matrices(builder_, {sequence_}, {part(kWeights, {4 * units_, sequence_.shape[2]})}, true);
    if (!node_.has_input(kBias)) return sums;
    const View biases =
        lower::reduce(builder_, lower::reshape(part(kBias, {8 * units_}), {2, -1}), Shape{0}, ir::Reducer::Sum);
    return builder_.map("biased", kF32, std::plus(), sums, biases);
  }

  // Gives [steps, 1, batch, units].
  View run_direction(State& state) {
    const View shares = inputs_share();
    const View recurrence = part(kRecurrence, {4 * units_, units_});
    const std::optional<View> peepholes =
        node_.has_input(kPeepholes) ? std::optional(part(kPeepholes, {3 * units_})) : std::nullopt;
    std::vector<View> outputs(steps_);
    for (int64_t i = 0; i < steps_; ++i) {
      const int64_t step = heading_ == "reverse" || direction_ == 1 ? steps_ - 1 - i : i;
      const View share = lower::reshape(lower::slice(builder_, shares, 0, {step}), {batch_, -1});
      const View recurrent = lower::multiply_matrices(builder_, {state.hidden}, {recurrence}, true);
      const State next = advance(builder_.map("gates", kF32, std::plus(), recurrent, share), state.cell, peepholes);
      outputs[step] = lower::reshape(while_running(step, next.hidden, builder_.number(0)), {1, 1, batch_, units_});
      state = {while_running(step, next.hidden, state.hidden), while_running(step, next.cell, state.cell)};
    }
    return lower::concatenate(builder_, outputs, 0);
  }

  State advance(const View& gates, const View& cell, const std::optional<View>& peepholes) {
    const Function* function = &functions_[3 * direction_];
    const float limit = node_.real("clip", 0);
    const auto open = [&](Gate gate, const View& seen_cell) {
      const lower::Range rows = {gate * units_, units_};
      View sums = lower::slice(builder_, gates, 1, rows);
      if (peepholes && gate != kCellGate) {
        const auto peep = [](Term sum, Term c, Term weight) { return sum + c * weight; };
        sums = builder_.map("peeped", kF32, peep, sums, seen_cell, lower::slice(builder_, *peepholes, 0, rows));
      }
      const auto activate = [&](Term x) {
        return function[gate == kCellGate ? 1 : 0](limit > 0 ? clamp(x, -limit, limit) : x);
      };
      return builder_.map("gate", kF32, activate, sums);
    };
    const View input = open(kInputGate, cell);
    const View forget = node_.flag("input_forget") ? builder_.map(
                                                         "gate", kF32, [](Term x) { return 1 - x; }, input)
                                                   : open(kForgetGate, cell);
    const View kept = builder_.map("kept", kF32, std::multiplies(), forget, cell);
    const auto update = [](Term old, Term gate, Term candidate) { return old + gate * candidate; };
    const View next = builder_.map("cell", kF32, update, kept, input, open(kCellGate, cell));
    const auto emit = [&](Term gate, Term c) { return gate * function[2](c); };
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
  View sequence_;  // [steps, batch, features]
  int64_t steps_ = 0;
  int64_t batch_ = 0;
  int64_t units_ = 0;
  int64_t direction_ = 0;
};

constexpr auto kOperators = std::to_array<Operator>({
    {"LSTM", Types::Floats, [](Node& node) { return Lstm(node).run(); },
     "activation_alpha activation_beta activations clip direction hidden_size input_forget layout",
     "Unrolled, for up to 4096 steps"},
});

}  // namespace

std::span<const Operator> recurrent_operators() { return kOperators; }

}  // namespace npu::onnx
