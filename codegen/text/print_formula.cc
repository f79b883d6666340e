// Prints an expression as a formula. A node is bound to a name if it is read twice, or if its text would grow long.
#include <algorithm>

#include "codegen/ir/prune.h"
#include "codegen/lower/shapes.h"
#include "codegen/text/infix.h"
#include "codegen/text/literals.h"
#include "codegen/text/printing.h"
#include "support/base/text.h"

namespace npu::nir {
namespace {

using ir::NodeId;
using ir::Opcode;

constexpr size_t kMaxInlineText = 72;  // It also keeps the nesting well below what the reader takes.
constexpr int kTightest = 9;

class FormulaPrinter {
 public:
  FormulaPrinter(const Labels& labels, const ir::Operator& op) : labels_(labels), op_(op) {}

  std::string run() && {
    const std::vector<int> reads = count_reads();
    for (NodeId id = 0; id <= op_.expression.result(); ++id) {
      const ir::Node& node = op_.expression[id];
      Phrase& phrase = phrases_.emplace_back(node.opcode == Opcode::Core && core_ ? *core_ : print_node(node));
      const bool is_free_to_repeat = arity(node.opcode) == 0 && (node.opcode != Opcode::Core || core_);
      const bool is_last = id == op_.expression.result();
      if (!is_free_to_repeat && !is_last && (reads[id] > 1 || phrase.text.size() > kMaxInlineText)) bind(phrase);
      if (node.opcode == Opcode::Core) core_ = phrase;
    }
    std::string text = phrases_.back().text;
    if (!bindings_.empty()) append(text, "\n    where {}", join(bindings_, ",\n          "));
    if (!reader_finds_the_shape()) append(text, " @over({})", to_string(op_.shape));
    return text;
  }

 private:
  struct Phrase {
    std::string text;
    int precedence = kTightest;
  };

  // All the nodes for the core are one call, so the first counts the others' readers too.
  std::vector<int> count_reads() const {
    const std::vector<ir::Node>& nodes = op_.expression.nodes;
    const int64_t first_core = std::ranges::find(nodes, Opcode::Core, &ir::Node::opcode) - nodes.begin();
    std::vector<int> reads(nodes.size());
    for (const ir::Node& node : nodes) {
      for (const NodeId id : arguments_of(node)) ++reads[nodes[id].opcode == Opcode::Core ? first_core : id];
    }
    return reads;
  }

  static std::span<const NodeId> arguments_of(const ir::Node& node) {
    return std::span(node.arguments).first(arity(node.opcode));
  }

  void bind(Phrase& phrase) {
    std::string name;
    while (name.empty() || labels_.is_taken(name)) name = format("v{}", ++names_);
    bindings_.push_back(format("{} = {}", name, phrase.text));
    phrase = {name};
  }

  Phrase print_node(const ir::Node& node) {
    switch (node.opcode) {
      case Opcode::Core:
        shape_ = lower::broadcast(shape_, op_.shape);
        return {print_core(labels_, op_)};
      case Opcode::Side:
        return {print_side(op_.sides[node.value])};
      case Opcode::Constant:
        return {spell(node.value, node.lane)};
      case Opcode::Table:
        return {format("table({}, {})", labels_[op_.sides[node.value]], argument(node, 0))};
      case Opcode::Convert:
        return {format("{}({})", name(node.lane), argument(node, 0))};
      default:
        return print_operation(node);
    }
  }

  Phrase print_operation(const ir::Node& node) const {
    const Infix* infix = std::ranges::find(kInfixes, node.opcode, &Infix::opcode);
    if (infix != std::end(kInfixes)) {
      return {format("{} {} {}", argument(node, 0, infix->precedence), infix->spelling,
                     argument(node, 1, infix->precedence + 1)),
              infix->precedence};
    }
    std::string text = format("{}({}", name(node.opcode), argument(node, 0));
    for (int i = 1; i < arity(node.opcode); ++i) append(text, ", {}", argument(node, i));
    return {text + ')'};
  }

  // Where all the arguments are numbers, the first says which lane they are in.
  std::string argument(const ir::Node& node, int index, int least_precedence = 0) const {
    const auto is_constant = [&](NodeId id) { return op_.expression[id].opcode == Opcode::Constant; };
    const NodeId id = node.arguments[index];
    const Phrase& phrase = phrases_[id];
    if (index == 0 && std::ranges::all_of(arguments_of(node), is_constant)) {
      return format("{}({})", name(op_.expression[id].lane), phrase.text);
    }
    return phrase.precedence < least_precedence ? format("({})", phrase.text) : phrase.text;
  }

  // Leading ones go without saying.
  std::string print_side(ir::View side) {
    const Shape& own = labels_.graph()[side.tensor].type.shape;
    if (own.size() < side.shape.size() && lower::with_rank(own, side.shape.size()) == side.shape) side.shape = own;
    shape_ = lower::broadcast(shape_, side.shape);
    return labels_[side];
  }

  bool reader_finds_the_shape() const {
    const Shape& declared = labels_.graph()[op_.output].type.shape;
    if (element_count(shape_) == element_count(declared)) return op_.shape == (shape_.empty() ? Shape{1} : shape_);
    return op_.shape == declared;
  }

  const Labels& labels_;
  const ir::Operator& op_;
  std::vector<Phrase> phrases_;  // For each node.
  std::optional<Phrase> core_;
  std::vector<std::string> bindings_;
  int names_ = 0;
  Shape shape_;  // That the operands broadcast to, as they are printed.
};

}  // namespace

std::string print_formula(const Labels& labels, ir::Operator op) {
  ir::keep_only_what_leads_to(op.expression.result(), op);
  return FormulaPrinter(labels, op).run();
}

}  // namespace npu::nir
