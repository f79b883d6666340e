// Walks the model's main subgraph, and hands each operator to its entry in the tables of operators.h.
#include "codegen/import/tflite/importer.h"

#include <algorithm>
#include <set>

#include "codegen/import/names.h"
#include "codegen/import/tflite/operators.h"
#include "support/base/text.h"

namespace npu::tflite {
namespace {

const std::map<Code, const Entry*>& entries() {
  static const std::map<Code, const Entry*> all = [] {
    std::map<Code, const Entry*> by_code;
    for (const auto family : {layer_operators, reduction_operators, binary_operators, logic_operators, unary_operators,
                              shape_operators, slice_operators, image_operators, state_operators}) {
      for (const Entry& entry : family()) ensure(by_code.emplace(entry.code, &entry).second);
    }
    return by_code;
  }();
  return all;
}

std::vector<View> lower_operator(Code code, const Call& call) {
  const auto found = entries().find(code);
  if (found == entries().end()) throw Unsupported("");
  const Entry& entry = *found->second;
  if (entry.main_operand && (entry.types & only(call.type(*entry.main_operand))) == 0) {
    throw Unsupported(
        format("with {} tensors", type_name(call.tensors.declared(call.operand(*entry.main_operand)).type())));
  }
  return std::visit([&](auto import) { return std::vector<View>{import(call)}; }, entry.import);
}

// What all the subgraphs of a model share.
struct Import {
  ByteSpan file;
  const schema::Model& model;
  const ImportOptions& options;
  Draft draft;
  Variables variables = Variables(draft.graph);
  bool is_initialized = false;
};

class SubgraphImporter {
 public:
  SubgraphImporter(Import& import, int64_t index)
      : import_(import),
        subgraph_(*element(import.model.subgraphs(), index, "subgraph")),
        tensors_(import.file, import.model, subgraph_, import.draft.graph) {}

  void add_inputs() {
    const std::vector<int32_t> inputs = to_vector(subgraph_.inputs());
    std::vector<std::string> names(inputs.size());
    std::ranges::transform(inputs, names.begin(), [&](int32_t index) { return tensors_.name(index); });
    check_names_of_shapes(import_.options, names);
    for (const int32_t index : inputs) {
      try {
        const ir::TensorId id = tensors_.arrive(index, input_shape(index));
        import_.draft.graph.inputs.push_back(id);
      } catch (const Unsupported& reason) {
        import_.draft.gaps.push_back({"an input", reason.what(), {}, {tensors_.name(index)}});
        past_gap_.insert(index);
      }
    }
  }

  void add_operators() {
    for (uint32_t i = 0; i < flatbuffers::VectorLength(subgraph_.operators()); ++i) add_operator(i);
  }

  void add_outputs() {
    for (const int32_t index : to_vector(subgraph_.outputs())) {
      import_.draft.outputs.push_back(tensors_.name(index));
      try {
        if (!past_gap_.contains(index)) tensors_.read(index);
      } catch (const Unsupported& reason) {
        import_.draft.gaps.push_back({"an output", reason.what(), {}, {tensors_.name(index)}});
      }
    }
    lower::name_steps_apart(import_.draft.graph, tensors_.ids());
  }

 private:
  Shape shape_from_user(int32_t index) {
    Shape declared = tensors_.shape(index);
    const auto given = import_.options.shapes.find(tensors_.name(index));
    if (given == import_.options.shapes.end() || given->second == declared) return declared;
    trusts_declared_shapes_ = false;
    return given->second;
  }

  // Converters declare a free dimension as 1. That suits a batch, but would make an image of one pixel.
  Shape input_shape(int32_t index) {
    Shape shape = shape_from_user(index);
    if (import_.options.shapes.contains(tensors_.name(index))) return shape;
    const Shape signature = tensors_.signature(index);
    for (size_t axis = 1; axis < shape.size(); ++axis) {
      if (signature[axis] == -1 && shape[axis] <= 1) {
        fail("the input '{}' is {}, where -1 is free: give its shape with --shape", tensors_.name(index),
             to_string(signature));
      }
    }
    if (!shape.empty() && shape[0] == -1) shape[0] = 1;
    return shape;
  }

  void add_operator(uint32_t position) {
    const schema::Operator& op = *subgraph_.operators()->Get(position);
    const schema::OperatorCode& code = *element(import_.model.operator_codes(), op.opcode_index(), "operator code");
    const std::vector<int32_t> outputs = to_vector(op.outputs());
    const std::string name = outputs.empty() ? format("operator {}", position) : tensors_.name(outputs[0]);
    const auto is_past_gap = [&](int32_t index) { return past_gap_.contains(index); };
    const bool follows_gap = std::ranges::any_of(to_vector(op.inputs()), is_past_gap);
    with_context(format("{} '{}'", kind_of(code), name), [&] {
      try {
        lower(builtin(code), op, name);
        if (follows_gap) past_gap_.insert(outputs.begin(), outputs.end());
      } catch (const Unsupported& reason) {
        add_gap(op, {kind_of(code), reason.what()});
      } catch (const Error& error) {
        // Past an operator that we do not know, declared shapes may be mere placeholders. And one that cannot take the
        // user's shapes may lie outside the part that is wanted.
        if (!follows_gap && trusts_declared_shapes_) throw;
        const std::string reason = format("with the shapes that were given ({})", error.diagnostics().front().message);
        add_gap(op, {kind_of(code), follows_gap ? std::nullopt : std::optional(reason)});
      }
    });
  }

  void lower(Code code, const schema::Operator& op, const std::string& name) {
    lower::Builder builder(import_.draft.graph, name);
    const Call call = {op,       tensors_,        import_.draft.graph,    builder, import_.variables,
                       handles_, import_.options, trusts_declared_shapes_};
    if (code == Code::CALL_ONCE) initialize(call.options<schema::CallOnceOptions>().subgraph);
    std::vector<View> results = lower_operator(code, call);
    if (code == Code::VAR_HANDLE) return;

    const std::vector<int32_t> outputs = to_vector(op.outputs());
    if (results.size() != outputs.size()) fail("it makes {} results, but lists {}", results.size(), outputs.size());
    for (size_t i = 0; i < results.size(); ++i) check_result(outputs[i], builder, results[i]);
    for (size_t i = 0; i < results.size(); ++i) define(outputs[i], builder, results[i]);
  }

  void define(int32_t index, lower::Builder& builder, const View& value) {
    const std::string& name = tensors_.name(index);
    if (import_.options.shapes.contains(name) && is_listed(import_.options.inputs, name)) {
      tensors_.arrive(index, shape_from_user(index));
    } else {
      tensors_.define(index, builder, value);
    }
  }

  // Where only the rank differs, the declared shape counts, as it does in TFLite Micro.
  void check_result(int32_t index, const lower::Builder& builder, View& result) const {
    const ElementType type = builder.is_constant(result) ? tensors_.expanded_type(index) : tensors_.element_type(index);
    if (type != builder.type(result)) {
      throw Unsupported(format("with a result of {}", type_name(tensors_.declared(index).type())));
    }
    const Shape declared = tensors_.shape(index);
    const bool is_left_out = declared.empty() && result.shape != Shape{1};
    const bool is_free = is_left_out || std::ranges::count(tensors_.signature(index), -1) > 0;
    if (!trusts_declared_shapes_ || is_free || declared == result.shape) return;
    if (declared.size() == result.shape.size() || element_count(declared) != element_count(result.shape)) {
      fail("its result is declared as {}, but its operands give {}", to_string(declared), to_string(result.shape));
    }
    result.shape = declared;
  }

  void initialize(int64_t subgraph) {
    if (std::exchange(import_.is_initialized, true)) throw Unsupported("more than once");
    const size_t gaps = import_.draft.gaps.size();
    SubgraphImporter(import_, subgraph).add_operators();
    if (import_.draft.gaps.size() > gaps) throw Unsupported(format("with {}", import_.draft.gaps[gaps].kind));
    import_.variables.keep_as_initial();
  }

  void add_gap(const schema::Operator& op, Gap gap) {
    if (const std::vector<int32_t> outputs = to_vector(op.outputs()); !outputs.empty())
      gap.name = tensors_.name(outputs[0]);
    for (const int32_t index : to_vector(op.inputs())) {
      if (index == -1) continue;
      if (!tensors_.is_constant(index)) {
        gap.inputs.push_back(tensors_.name(index));
      } else if (gap.is_named_by_any(import_.options.kernels)) {
        gap.add_constant(tensors_.name(index), import_.draft.graph, [&] { return tensors_.read(index); });
      }
    }
    for (const int32_t index : to_vector(op.outputs())) {
      if (is_ethos_u_program(gap) && tensors_.has_value(index)) continue;  // Several may each make a part.
      if (tensors_.has_value(index)) fail("'{}' is given a value twice", tensors_.name(index));
      gap.outputs.push_back(tensors_.name(index));
      past_gap_.insert(index);
      const Shape shape = shape_from_user(index);
      if (tensors_.can_arrive(index, shape)) tensors_.arrive(index, shape);
    }
    import_.draft.gaps.push_back(std::move(gap));
  }

  Import& import_;
  const schema::SubGraph& subgraph_;
  Tensors tensors_;
  std::map<int32_t, std::string> handles_;
  std::set<int32_t> past_gap_;  // The tensors that depend on an operator that we lack.
  bool trusts_declared_shapes_ = true;
};

// No output depends on an operator that has no results, but it is there to change a variable.
void refuse_unknown_changes(const Draft& draft) {
  for (const Gap& gap : draft.gaps) {
    if (!gap.outputs.empty() || draft.graph.states.empty()) continue;
    const std::string reason = gap.reason.value_or("after an operator that we lack");
    fail("the model's variables depend on what is not supported: {}{}{}", gap.kind, reason.empty() ? "" : " ", reason);
  }
}

}  // namespace

Draft import(ByteSpan file, const ImportOptions& options) {
  Import import = {file, verified_model(file), options};
  SubgraphImporter main(import, 0);
  main.add_inputs();
  main.add_operators();
  main.add_outputs();
  import.draft.graph.states = import.variables.states();
  refuse_unknown_changes(import.draft);
  return std::move(import.draft);
}

bool is_ethos_u_program(const Gap& gap) { return gap.kind == "the custom operator 'ethos-u'"; }

std::vector<SupportedOperator> supported_operators() {
  using enum ElementType;
  std::vector<SupportedOperator> rows;
  for (const auto& [code, entry] : entries()) {
    std::vector<std::string_view> types;
    for (const ElementType type : {I8, U8, I16, I32, I64, F32}) {
      if ((entry->types & only(type)) != 0) types.push_back(name(type));
    }
    rows.push_back({schema::EnumNameBuiltinOperator(code), entry->types == kAny ? "any" : join(types, " "),
                    std::string(entry->notes)});
  }
  std::ranges::sort(rows, {}, &SupportedOperator::name);
  return rows;
}

}  // namespace npu::tflite
