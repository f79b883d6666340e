// Prints a graph's statements. Whatever the reader would take by default is left out.
#include <algorithm>

#include <llvm/ADT/StringExtras.h>

#include "codegen/text/contents.h"
#include "codegen/text/printing.h"
#include "support/base/text.h"

namespace npu::nir {
namespace {

constexpr size_t kMaxLabel = 40;
constexpr size_t kLineWidth = 120;

// Converters join whole paths into a name, whose last word says the most.
std::string stem_of(std::string_view name) {
  const auto is_word_character = [](char c) { return llvm::isAlnum(c) || c == '_'; };
  const auto start = std::find_if_not(name.rbegin(), name.rend(), is_word_character).base();
  const llvm::StringRef word =
      llvm::StringRef(name).substr(start - name.begin()).drop_until(llvm::isAlpha).take_front(kMaxLabel / 2);
  return word.empty() ? "tensor" : word.str();
}

class Printer {
 public:
  Printer(const ir::Graph& graph, LargeConstants large_constants)
      : graph_(graph), labels_(graph), contents_(large_constants) {}

  std::string run() && {
    append(out_, "nir {}\n\n", kVersion);
    for (const ir::TensorId id : graph_.inputs) declare("input", id, graph_[id].required.get());
    for (const ir::State& state : graph_.states) declare("state", state.before, state.initial.get());
    for (ir::TensorId id = 0; id < std::ssize(graph_.tensors); ++id) {
      if (graph_[id].constant) declare("constant", id, graph_[id].constant.get());
    }
    out_ += '\n';
    for (const ir::Operator& op : graph_.operators) define(op);
    out_ += '\n';
    for (const ir::State& state : graph_.states)
      append(out_, "next {} = {}\n", labels_[state.before], labels_[state.after]);
    for (const ir::TensorId id : graph_.outputs) append(out_, "output {}\n", labels_[id]);
    return std::move(out_);
  }

 private:
  void declare(std::string_view keyword, ir::TensorId id, const Bytes* contents) {
    labels_.give(id);
    append(out_, "{} {}: {}", keyword, labels_[id], to_string(graph_[id].type));
    if (contents != nullptr) contents_.print(out_ += " = ", graph_[id].type, *contents);
    annotate_tensor(id);
    out_ += '\n';
  }

  void define(const ir::Operator& op) {
    labels_.give(op.output);
    append(out_, "{}: {} = {}", labels_[op.output], to_string(graph_[op.output].type), print_formula(labels_, op));
    annotate_tensor(op.output);
    if (op.sources != std::vector{graph_[op.output].name}) annotate("source", join(op.sources, ", ", string_literal));
    out_ += '\n';
  }

  void annotate_tensor(ir::TensorId id) {
    if (const auto& grid = graph_[id].quantization) {
      annotate("quantized", format("{}, {}", spell(ir::from_float(grid->scale), ir::Lane::F32), grid->zero_point));
    }
    if (!labels_.is_own_name(id)) annotate("name", string_literal(graph_[id].name));
  }

  void annotate(std::string_view word, std::string_view arguments) {
    const std::string text = format("@{}({})", word, arguments);
    const bool fits = out_.size() - out_.rfind('\n') + text.size() <= kLineWidth;
    append(out_, "{}{}", fits ? " " : "\n    ", text);
  }

  const ir::Graph& graph_;
  Labels labels_;
  ContentsPrinter contents_;
  std::string out_;
};

}  // namespace

bool Labels::is_own_name(ir::TensorId id) const { return spellings_[id] == spell_name(graph_[id].name); }

void Labels::give(ir::TensorId id) {
  std::string label = graph_[id].name;
  while (label.size() > kMaxLabel || !taken_.insert(label).second) {
    label = format("{}.{}", stem_of(graph_[id].name), ++made_up_);
  }
  spellings_[id] = spell_name(label);
}

std::string Labels::operator[](const ir::View& view) const {
  const std::string& label = spellings_[view.tensor];
  return view.shape == graph_[view.tensor].type.shape ? label : format("reshape({}, {})", label, to_string(view.shape));
}

std::string print(const ir::Graph& graph, LargeConstants large_constants) {
  return Printer(graph, large_constants).run();
}

}  // namespace npu::nir
