#include "codegen/text/formula.h"

#include <algorithm>
#include <array>

#include "codegen/ir/prune.h"
#include "codegen/ir/verify.h"
#include "codegen/lower/shapes.h"
#include "codegen/text/infix.h"
#include "support/base/text.h"

namespace npu::nir {
namespace {

using ir::Lane;
using ir::NodeId;
using ir::Opcode;
using Kind = Syntax::Kind;

std::optional<Lane> fixed_lane(Opcode opcode, size_t argument) {
  if (opcode == Opcode::RescaleWide && argument == 0) return Lane::I64;
  if (ir::is_rescale(opcode)) return Lane::I32;
  return std::nullopt;
}

const Infix& find_infix(std::string_view spelling) {
  const Infix* infix = std::ranges::find(kInfixes, spelling, &Infix::spelling);
  if (infix != std::end(kInfixes)) return *infix;
  if (spelling == "!=") fail_on(spelling, "there is no operator '!='; write (a == b) == 0");
  if (spelling.ends_with('=')) {
    fail_on(spelling, "there is no operator '{}'; write (a {} b) + (a == b)", spelling, spelling[0]);
  }
  fail_on(spelling, "there is no operator '{}', only {}", spelling,
          join(kInfixes, " ", [](const Infix& each) { return std::string(each.spelling); }));
}

}  // namespace

ir::TensorId find_tensor(const Scope& scope, const Syntax& name) {
  const std::string wanted = read_name(name);
  if (const auto place = scope.find(wanted); place != scope.end()) return place->second;
  std::vector<std::string_view> known;
  for (const auto& entry : scope) known.emplace_back(entry.first);
  fail_on(name.text, "there is no tensor '{}' before this{}", wanted, did_you_mean(wanted, known));
}

Formula::Formula(ir::Graph& graph, const Scope& scope, const std::string& name)
    : graph_(graph),
      scope_(scope),
      name_(name),
      builder_(graph, name),
      first_new_tensor_(static_cast<ir::TensorId>(graph.tensors.size())) {}

void Formula::bind(const Syntax& binding) {
  if (!bindings_.try_emplace(binding.label, evaluate(binding)).second) {
    fail_on(binding.label, "'{}' is bound twice", binding.label);
  }
}

ir::TensorId Formula::define(const Syntax& syntax, const Declared& declared, const Shape& over) {
  const Operand value = evaluate(syntax);
  const auto* view = std::get_if<ir::View>(&value);
  const bool is_made_here = view != nullptr && view->tensor >= first_new_tensor_ && over.empty() &&
                            declared.element.value_or(type_of(value)) == type_of(value) &&
                            element_count(declared.shape.value_or(view->shape)) == element_count(view->shape);
  if (!is_made_here) return store(value, declared, over);
  graph_.tensors[view->tensor].type.shape = declared.shape.value_or(view->shape);
  return view->tensor;
}

ir::View Formula::tensor(const Syntax& syntax) {
  const Operand value = evaluate(syntax);
  if (const auto* view = std::get_if<ir::View>(&value)) return *view;
  return lower::whole(graph_, blame(syntax.text, [&] { return store(value, {}, {}); }));
}

lower::Term Formula::term(const Syntax& syntax) {
  const Operand value = evaluate(syntax);
  return {&graph_, &all_, node_of(value, ir::lane_of(type_of(value)))};
}

NodeId Formula::core(ir::Core core, Shape shape) {
  ir::verify(TensorType{ElementType::I8, shape});
  ir::verify(graph_, core, shape);
  const Lane lane = ir::core_lane(graph_, core);
  CoreCall& call = cores_.emplace_back(CoreCall{{.core = std::move(core), .shape = std::move(shape)}});
  call.type = call.op.only_copies() ? builder_.type(*call.op.reads()[0]) : ir::element_type(lane);
  return add({Opcode::Core, {}, std::ssize(cores_) - 1, lane});
}

//===-- From syntax to nodes ----------------------------------------------===//

Formula::Operand Formula::evaluate(const Syntax& syntax) {
  if (is_number(syntax)) return read_number(syntax);
  return blame(syntax.text, [&]() -> Operand {
    if (syntax.kind == Kind::List) return builder_.constant("list", read_literal(syntax, std::nullopt));
    if (syntax.kind == Kind::Negation) {
      const Operand operand = evaluate(syntax.items[0]);
      if (const auto* number = std::get_if<Number>(&operand)) return number->negated();
      return apply(Opcode::Multiply, std::array<Operand, 2>{operand, Number{syntax.text, -1, ir::from_float(-1)}});
    }
    if (syntax.kind == Kind::Chain) {
      std::span<const Syntax> rest = syntax.items;
      return evaluate_chain(rest, 0);
    }
    if (syntax.kind == Kind::Call) {
      Arguments arguments(syntax);
      Operand result = evaluate_call(syntax, arguments);
      arguments.finish();
      return result;
    }
    const auto bound = bindings_.find(syntax.text);
    return bound != bindings_.end() ? bound->second : lower::whole(graph_, find_tensor(scope_, syntax));
  });
}

// Takes from `rest` an operand, and those after it whose operators bind at least so tightly.
Formula::Operand Formula::evaluate_chain(std::span<const Syntax>& rest, int least_precedence) {
  Operand left = evaluate(rest.front());
  rest = rest.subspan(1);
  while (!rest.empty()) {
    const std::string_view spelling = rest.front().label;
    const Infix& infix = find_infix(spelling);
    if (infix.precedence < least_precedence) break;
    std::array operands = {left, evaluate_chain(rest, infix.precedence + 1)};
    if (infix.is_mirrored) std::swap(operands[0], operands[1]);
    left = blame(spelling, [&] { return apply(infix.opcode, operands); });
  }
  return left;
}

Formula::Operand Formula::evaluate_call(const Syntax& call, Arguments& arguments) {
  const std::string wanted = lower_case(call.text);
  std::vector<std::string_view> known;
  const auto is_wanted = [&](std::string_view word) { return known.emplace_back(word) == wanted; };
  if (is_wanted(name(Opcode::Table))) return look_up(arguments);
  for (const Lane lane : {Lane::I32, Lane::I64, Lane::F32}) {
    if (is_wanted(name(lane))) return convert(evaluate(arguments.required("x")), lane);
  }
  for (int i = 0; i < ir::kOpcodeCount; ++i) {
    const auto opcode = static_cast<Opcode>(i);
    if (arity(opcode) == 0 || opcode == Opcode::Convert || !is_wanted(name(opcode))) continue;
    std::vector<Operand> operands;
    for (const Syntax* argument : arguments.unnamed()) operands.push_back(evaluate(*argument));
    if (std::ssize(operands) != arity(opcode))
      fail("{} takes {} arguments in order, not {}", wanted, arity(opcode), operands.size());
    return apply(opcode, operands);
  }
  for (const std::span<const Word> words : {core_words(), composite_words()}) {
    for (const Word& word : words) {
      if (is_wanted(word.name)) return word.evaluate(*this, arguments);
    }
  }
  if (find_element_type(wanted)) fail("only i32, i64 and f32 convert; to saturate, store into a tensor of {}", wanted);
  fail("there is no function '{}'{}", call.text, did_you_mean(wanted, known));
}

Formula::Operand Formula::apply(Opcode opcode, std::span<const Operand> operands) {
  const auto typed =
      std::ranges::find_if(operands, [&](const Operand& operand) { return lane_of(operand).has_value(); });
  const auto is_real = [&](const Operand& operand) { return is_float(type_of(operand)); };
  const bool needs_floats = !works_in(opcode, Lane::I32) || std::ranges::any_of(operands, is_real);
  ir::Node node = {.opcode = opcode, .lane = needs_floats ? Lane::F32 : Lane::I32};
  if (typed != operands.end()) node.lane = ir::is_rescale(opcode) ? Lane::I32 : ir::lane_of(type_of(*typed));
  if (!works_in(opcode, node.lane)) fail("{} does not work on {}", name(opcode), name(node.lane));

  for (size_t i = 0; i < operands.size(); ++i) {
    const Lane lane = fixed_lane(opcode, i).value_or(node.lane);
    if (lane_of(operands[i]).value_or(lane) != lane) {
      fail("{0} needs {1} here, not {2}; convert with {1}(...)", name(opcode), name(lane), name(type_of(operands[i])));
    }
    node.arguments[i] = node_of(operands[i], lane);
  }
  if (typed == operands.end() && node.lane == Lane::I32) return Arithmetic{add(node)};
  return add(node);
}

NodeId Formula::convert(const Operand& operand, Lane lane) {
  const NodeId x = node_of(operand, lane);
  return all_.expression[x].lane == lane ? x : add({Opcode::Convert, {x}, 0, lane});
}

NodeId Formula::look_up(Arguments& arguments) {
  const ir::View entries = tensor(arguments.required("entries"));
  const NodeId index = node_of(evaluate(arguments.required("index")), Lane::I32);
  if (all_.expression[index].lane != Lane::I32) fail("a table's index is i32; convert with i32(...)");
  return add({Opcode::Table, {index}, side_index(entries), ir::lane_of(builder_.type(entries))});
}

std::optional<Lane> Formula::lane_of(const Operand& operand) const {
  if (std::holds_alternative<Number>(operand) || std::holds_alternative<Arithmetic>(operand)) return std::nullopt;
  return ir::lane_of(type_of(operand));
}

ElementType Formula::type_of(const Operand& operand) const {
  if (const auto* number = std::get_if<Number>(&operand)) return number->natural_type();
  if (std::holds_alternative<Arithmetic>(operand)) return ElementType::I32;
  if (const auto* view = std::get_if<ir::View>(&operand)) return builder_.type(*view);
  const ir::Node& node = all_.expression[std::get<NodeId>(operand)];
  return node.opcode == Opcode::Core ? cores_[node.value].type : ir::element_type(node.lane);
}

NodeId Formula::node_of(const Operand& operand, Lane lane_of_a_number) {
  if (const auto* number = std::get_if<Number>(&operand)) {
    return add({Opcode::Constant, {}, number->as(ir::element_type(lane_of_a_number)), lane_of_a_number});
  }
  if (const auto* view = std::get_if<ir::View>(&operand)) {
    return add({Opcode::Side, {}, side_index(*view), ir::lane_of(builder_.type(*view))});
  }
  if (const auto* arithmetic = std::get_if<Arithmetic>(&operand)) return redo_in(lane_of_a_number, arithmetic->node);
  return std::get<NodeId>(operand);
}

// An operation that the lane lacks, such as a shift of floats, stays in i32 and has its result converted.
NodeId Formula::redo_in(Lane lane, NodeId arithmetic) {
  ir::Node node = all_.expression[arithmetic];
  if (node.lane == lane) return arithmetic;
  if (ir::is_rescale(node.opcode) || !works_in(node.opcode, lane)) return add({Opcode::Convert, {arithmetic}, 0, lane});
  if (node.opcode == Opcode::Constant && lane == Lane::F32) node.value = ir::from_float(static_cast<float>(node.value));
  for (NodeId& argument : std::span(node.arguments).first(arity(node.opcode))) argument = redo_in(lane, argument);
  node.lane = lane;
  return add(node);
}

// A number or a tensor is one node, however often it is written.
NodeId Formula::add(const ir::Node& node) {
  const std::vector<ir::Node>& nodes = all_.expression.nodes;
  const auto equal = arity(node.opcode) == 0 ? std::ranges::find(nodes, node) : nodes.end();
  if (equal != nodes.end()) return static_cast<NodeId>(equal - nodes.begin());
  if (nodes.size() >= ir::kMaxNodes) fail("the statement has more than {} nodes", ir::kMaxNodes);
  return all_.expression.add(node);
}

ir::Value Formula::side_index(const ir::View& view) {
  const ir::Value index = std::ranges::find(all_.sides, view) - all_.sides.begin();
  if (index == std::ssize(all_.sides)) all_.sides.push_back(view);
  return index;
}

//===-- From nodes to operators -------------------------------------------===//

// A declared shape with as many elements as the value reshapes it, and any other is broadcast to.
ir::TensorId Formula::store(const Operand& value, const Declared& declared, const Shape& over) {
  const ElementType type = declared.element.value_or(type_of(value));
  const Lane lane = ir::lane_of(type);
  if (lane_of(value).value_or(lane) != lane) {
    fail("the value is {}, which cannot be stored as {}; convert with {}(...)", name(type_of(value)), name(type),
         name(lane));
  }
  const NodeId result = node_of(value, lane);
  ir::Operator op = all_;
  ir::keep_only_what_leads_to(result, op);

  Shape shape = lower::broadcast(shape_of(op), over);
  if (declared.shape && element_count(*declared.shape) != element_count(shape)) {
    if (element_count(*declared.shape) < element_count(shape)) {
      fail("the value has the shape {}, not {}", to_string(shape), to_string(*declared.shape));
    }
    shape = lower::broadcast(shape, *declared.shape);
  }
  op.shape = shape.empty() ? Shape{1} : shape;
  place_cores(op, type);
  for (const ir::Node& node : op.expression.nodes) {
    if (node.opcode != Opcode::Side) continue;
    op.sides[node.value].shape = lower::with_rank(op.sides[node.value].shape, op.shape.size());
  }

  op.output = graph_.add({name_ + "/step", {type, declared.shape.value_or(shape)}});
  ir::verify(graph_[op.output].type);
  ir::verify(graph_, op);
  return graph_.operators.emplace_back(std::move(op)).output;
}

Shape Formula::shape_of(const ir::Operator& op) const {
  Shape shape;
  for (const ir::Node& node : op.expression.nodes) {
    if (node.opcode == Opcode::Side) shape = lower::broadcast(shape, op.sides[node.value].shape);
    if (node.opcode == Opcode::Core) shape = lower::broadcast(shape, cores_[node.value].op.shape);
  }
  return shape;
}

// The first core that can be the operator's own is. The others' results become side inputs.
void Formula::place_cores(ir::Operator& op, ElementType type) {
  for (ir::Node& node : op.expression.nodes) {
    if (node.opcode != Opcode::Core) continue;
    CoreCall& call = cores_[node.value];
    const bool takes_this_expression = !call.op.only_copies() || (op.expression.nodes.size() == 1 && call.type == type);
    if (std::holds_alternative<ir::Map>(op.core) && call.op.shape == op.shape && takes_this_expression) {
      op.core = call.op.core;
      node.value = 0;
      continue;
    }
    if (!call.stored) call.stored = builder_.core("core", call.op.core, call.op.shape, call.type);
    node = {Opcode::Side, {}, std::ssize(op.sides), node.lane};
    op.sides.push_back(*call.stored);
  }
}

}  // namespace npu::nir
