// Builds a graph from a file's statements, one at a time.
#include <algorithm>
#include <array>
#include <cmath>

#include "codegen/ir/verify.h"
#include "codegen/lower/results.h"
#include "codegen/text/formula.h"
#include "codegen/text/nir.h"
#include "support/base/in_file.h"
#include "support/base/saved_text.h"
#include "support/base/text.h"

namespace npu::nir {
namespace {

constexpr size_t kMaxTensors = 4 * ir::kMaxOperators;

struct Annotations {
  std::string name;
  std::optional<Quantization> quantization;
  std::optional<std::vector<std::string>> sources;
  Shape over;
};

Quantization read_quantization(Arguments& arguments) {
  const Number scale = read_number(arguments.required("scale"));
  const float real = ir::to_float(scale.real);
  if (!std::isfinite(real) || real <= 0) fail_on(scale.text, "a scale is positive and finite");
  return {real, static_cast<int32_t>(arguments.integer("zero", 0))};
}

Annotations read_annotations(const Statement& statement, std::string name, bool is_operator) {
  Annotations annotations = {std::move(name)};
  for (const Syntax& call : statement.annotations) {
    const std::string word = lower_case(call.text);
    Arguments arguments(call);
    if (word == "name") {
      annotations.name = read_name(arguments.required("name"));
    } else if (word == "quantized") {
      annotations.quantization = read_quantization(arguments);
    } else if (word == "source" && is_operator) {
      std::vector<std::string>& sources = annotations.sources.emplace();
      for (const Syntax* source : arguments.unnamed()) sources.push_back(read_name(*source));
    } else if (word == "over" && is_operator) {
      annotations.over = read_shape(arguments.required("shape"));
    } else {
      fail_on(call.text, "expected @name or @quantized, or on an operator @source or @over");
    }
    arguments.finish();
  }
  return annotations;
}

Declared read_declared(const Statement& statement) {
  Declared declared;
  if (!statement.element.empty()) declared.element = read_element_type(statement.element);
  if (statement.shape) declared.shape = read_shape(*statement.shape);
  if (declared.element && declared.shape) ir::verify(TensorType{*declared.element, *declared.shape});
  return declared;
}

const Syntax& value_of(const Statement& statement) {
  if (statement.value) return *statement.value;
  const std::string_view name = statement.name.text;
  const std::array<std::string_view, 5> keywords = {"input", "constant", "state", "next", "output"};
  const std::string hint = statement.keyword.empty() && statement.element.empty() ? did_you_mean(name, keywords) : "";
  fail_on(name, "expected '=' and a value for {}{}", name, hint);
}

class Reader {
 public:
  explicit Reader(const std::string& path) : contents_(path) {}

  void take(const Statement& statement) {
    const std::string keyword = lower_case(statement.keyword);
    if (keyword == "output") {
      graph_.outputs.push_back(find_tensor(scope_, statement.name));
    } else if (keyword == "next") {
      set_next(statement);
    } else {
      const std::string name = read_name(statement.name);
      if (scope_.contains(name)) fail("'{}' is defined twice", name);
      const ir::TensorId id =
          keyword.empty() ? compute(statement, read_declared(statement), name) : declare(statement, keyword, name);
      scope_[name] = id;
    }
    if (graph_.tensors.size() + graph_.outputs.size() > kMaxTensors) fail("there are over {} tensors", kMaxTensors);
  }

  ir::Graph finish(std::string_view end) && {
    for (const auto& [id, state] : open_states_) fail_on(state.place, "the state has no 'next {} = ...'", state.place);
    if (graph_.outputs.empty()) fail_on(end, "expected 'output' and the names of the results");
    lower::name_steps_apart(graph_, named_);
    lower::give_each_result_a_maker(graph_);
    return std::move(graph_);
  }

  std::vector<std::string> files() const { return contents_.files(); }

 private:
  struct OpenState {
    size_t index = 0;
    std::string_view place;
  };

  ir::TensorId declare(const Statement& statement, std::string_view keyword, const std::string& name) {
    if (!statement.bindings.empty()) fail_on(statement.bindings[0].label, "only an operator can have 'where'");
    const Annotations annotations = read_annotations(statement, name, /*is_operator=*/false);
    const Declared declared = read_declared(statement);
    ir::Tensor tensor = {.name = annotations.name, .quantization = annotations.quantization};
    std::shared_ptr<const Bytes> bytes;
    if (statement.value || keyword == "constant") {
      const Syntax& value = value_of(statement);
      bytes = blame(value.text, [&] { return contents_.read(value, declared, tensor.type); });
    } else if (declared.element && declared.shape) {
      tensor.type = {*declared.element, *declared.shape};
    } else {
      fail("expected a type and a shape, as in '{}: f32[1, 8]'", statement.name.text);
    }
    ir::verify(tensor.type);

    if (keyword == "constant") tensor.constant = bytes;
    if (keyword == "input") tensor.required = bytes;
    const ir::TensorId id = named_.emplace_back(graph_.add(std::move(tensor)));
    if (keyword == "input") graph_.inputs.push_back(id);
    if (keyword == "state") {
      if (!bytes) contents_.count_fill(graph_[id].type);
      open_states_[id] = {graph_.states.size(), statement.name.text};
      graph_.states.push_back({.before = id, .initial = bytes ? bytes : lower::zeros_for(graph_[id])});
    }
    return id;
  }

  ir::TensorId compute(const Statement& statement, const Declared& declared, const std::string& name) {
    const Syntax& value = value_of(statement);
    const Annotations annotations = read_annotations(statement, name, /*is_operator=*/true);
    const size_t first = graph_.operators.size();
    Formula formula(graph_, scope_, annotations.name);
    for (const Syntax& binding : statement.bindings) formula.bind(binding);
    const ir::TensorId id = named_.emplace_back(formula.define(value, declared, annotations.over));
    graph_.tensors[id].name = annotations.name;
    graph_.tensors[id].quantization = annotations.quantization;
    for (ir::Operator& op : std::span(graph_.operators).subspan(first)) {
      op.sources = annotations.sources.value_or(std::vector{annotations.name});
    }
    return id;
  }

  void set_next(const Statement& statement) {
    const ir::Tensor before = graph_[find_tensor(scope_, statement.name)];
    const auto state = open_states_.extract(find_tensor(scope_, statement.name));
    if (!state) fail("'{}' is not a state, or has its next value already", before.name);
    if (!statement.element.empty()) fail_on(statement.element, "a state's next value has the state's type");

    const Syntax& value = value_of(statement);
    const bool is_a_name = (value.kind == Syntax::Kind::Word || value.kind == Syntax::Kind::String) &&
                           statement.bindings.empty() && statement.annotations.empty();
    graph_.states[state.mapped().index].after =
        is_a_name && graph_[find_tensor(scope_, value)].type == before.type
            ? find_tensor(scope_, value)
            : compute(statement, {before.type.element, before.type.shape}, before.name + "/next");
  }

  ir::Graph graph_;
  Scope scope_;
  std::vector<ir::TensorId> named_;  // By a statement.
  ContentsReader contents_;
  std::map<ir::TensorId, OpenState> open_states_;
};

Diagnostic locate(const Fault& fault, std::string_view text, const std::string& path) {
  const std::string_view before(text.begin(), fault.place.begin());
  const size_t start = before.rfind('\n') + 1;
  const std::string_view line = text.substr(start, text.find('\n', start) - start);
  const int64_t breaks = std::ranges::count(before, '\n');
  const size_t offset = before.size() - start;
  return {Severity::Error, format("{}:{}:{}", path, breaks + 1, offset + 1), fault.what(),
          underline(line, offset, fault.place.size())};
}

}  // namespace

ir::Graph parse(std::string_view saved, const std::string& path, std::vector<std::string>* files) {
  std::string spare;
  const std::string_view text = plain_text(saved, spare, path);
  try {
    Reader reader(path);
    read_statements(text, [&](const Statement& each) { blame(each.name.text, [&] { reader.take(each); }); });
    if (files != nullptr) std::ranges::copy(reader.files(), std::back_inserter(*files));
    ir::Graph graph = std::move(reader).finish(text.substr(text.size()));
    in_file(path, [&] { ir::verify(graph); });
    return graph;
  } catch (const Fault& fault) {
    throw Error({locate(fault, text, path)});
  }
}

}  // namespace npu::nir
