// Writes an operator's expression as a C++ lambda, and says how each side input is broadcast against the results.
#include <algorithm>
#include <set>

#include "codegen/cuda/spell.h"
#include "codegen/cuda/step.h"
#include "codegen/ir/ranges.h"
#include "support/base/format.h"
#include "support/base/text.h"

namespace npu::cuda {
namespace {

using ir::Opcode;

std::string_view lane_type(ir::Lane lane) { return spell(element_type(lane)); }

// The function in scalar.h that converts between two lanes, or else the cast.
std::string conversion(ir::Lane from, ir::Lane to) {
  if (from == ir::Lane::F32) return format("scalar::f32::to_{}", name(to));
  return to == ir::Lane::I32 ? "scalar::saturate" : format("static_cast<{}>", lane_type(to));
}

std::set<int32_t> sides_read_by(const ir::Expression& expression, Opcode opcode) {
  std::set<int32_t> sides;
  for (const ir::Node& node : expression.nodes) {
    if (node.opcode == opcode) sides.insert(node.value);
  }
  return sides;
}

class ExpressionWriter {
 public:
  ExpressionWriter(const ir::Graph& graph, const ir::Operator& op)
      : graph_(graph), op_(op), ranges_(node_ranges(graph, op)), floors_(find_floors()) {}

  // The lambda's statements.
  std::string body() const {
    const ir::NodeId result = result_before_saturation();
    std::string text;
    for (ir::NodeId id = 0; id <= result; ++id) {
      const ir::Node& node = op_.expression[id];
      if (arity(node.opcode) > 0)
        append(text, "    const {} {} = {};\n", lane_type(node.lane), operand(id), operation(id));
    }
    return text + format("    return {};\n", operand(result));
  }

  void add_constants(std::vector<Parameter>& parameters) const {
    for (ir::NodeId id = 0, result = result_before_saturation(); id <= result; ++id) {
      const ir::Node& node = op_.expression[id];
      if (node.opcode == Opcode::Constant) parameters.push_back(number_parameter(operand(id), node.value, node.lane));
    }
  }

 private:
  // The store saturates, so a last clamp that does no more than that is left out.
  ir::NodeId result_before_saturation() const {
    const ir::Node& last = op_.expression.nodes.back();
    if (last.opcode != Opcode::Clamp || last.lane != ir::Lane::I32) return op_.expression.result();
    const Interval bounds{op_.expression[last.arguments[1]].value, op_.expression[last.arguments[2]].value};
    return bounds.contains(value_range(graph_[op_.output].type.element)) ? last.arguments[0] : op_.expression.result();
  }

  // For each i32 node, a value such that it and all below it give the same output.
  std::vector<int64_t> find_floors() const {
    std::vector<int64_t> floors(op_.expression.nodes.size(), scalar::kMax);
    const ElementType output = graph_[op_.output].type.element;
    floors.back() = ir::lane_of(output) == ir::Lane::I32 ? value_range(output).min : scalar::kMin;
    for (ir::NodeId id = op_.expression.result(); id >= 0; --id) {
      const ir::Node& node = op_.expression[id];
      for (int i = 0; i < arity(node.opcode); ++i) {
        int64_t& floor = floors[node.arguments[i]];
        floor = std::min(floor, i == 0 ? floor_of_first_argument(node, floors[id]) : scalar::kMin);
      }
    }
    return floors;
  }

  int64_t floor_of_first_argument(const ir::Node& node, int64_t floor) const {
    if (node.lane != ir::Lane::I32 || arity(node.opcode) < 2) return scalar::kMin;
    const Interval first = ranges_[node.arguments[0]];
    const Interval second = ranges_[node.arguments[1]];
    if (node.opcode == Opcode::Clamp || node.opcode == Opcode::Maximum) return std::max(floor, second.min);
    const bool adds_without_wrapping = node.opcode == Opcode::Add && first.min + second.min >= scalar::kMin;
    return adds_without_wrapping ? floor - second.max : scalar::kMin;
  }

  std::string operand(ir::NodeId id) const {
    const ir::Node& node = op_.expression[id];
    if (node.opcode == Opcode::Core) return "core";
    if (node.opcode == Opcode::Side) return format("element{}", node.value);
    if (node.opcode == Opcode::Constant) return format("constant{}", id);
    return format("v{}", id);
  }

  std::string operation(ir::NodeId id) const {
    const ir::Node& node = op_.expression[id];
    const std::string arguments =
        join(std::span(node.arguments).first(arity(node.opcode)), ", ", [&](ir::NodeId each) { return operand(each); });
    if (node.opcode == Opcode::Table) {
      return format("look_up<{}>(side{}, {})", element_count(op_.sides[node.value].shape), node.value, arguments);
    }
    if (node.opcode == Opcode::Convert) {
      return format("{}({})", conversion(op_.expression[node.arguments[0]].lane, node.lane), arguments);
    }
    if (node.opcode == Opcode::Rescale && ranges_[node.arguments[1]].min >= 0) {
      const bool shifts_right = ranges_[node.arguments[2]].max < 0;
      if (shifts_right && floors_[id] >= 0) return format("rescale_above_zero({})", arguments);
      return format("quick_rescale<{}>({})", shifts_right, arguments);
    }
    if (node.lane == ir::Lane::I32) return format("scalar::{}({})", name(node.opcode), arguments);
    return format("scalar::{}::{}({})", name(node.lane), name(node.opcode), arguments);
  }

  const ir::Graph& graph_;
  const ir::Operator& op_;
  std::vector<Interval> ranges_;
  std::vector<int64_t> floors_;
};

// The C++ object that reads a side input, with an `Along` for each run of row dimensions that the side has in full.
std::string side_reader(const ir::Graph& graph, const ir::Operator& op, int32_t index, size_t column_dimensions) {
  const ir::View& side = op.sides[index];
  const int64_t row_dimensions = op.shape.size() - column_dimensions;
  const int64_t columns = element_count({side.shape.begin() + row_dimensions, side.shape.end()});

  std::string moves;
  int64_t rows = 1;
  int64_t stride = columns;
  int64_t extent = 1;
  const auto end_run = [&] {
    if (extent > 1) append(moves, ", Along<{}, {}, {}>", rows, extent, stride);
    rows *= extent;
    stride *= extent;
    extent = 1;
  };
  for (int64_t dimension = row_dimensions - 1; dimension >= 0; --dimension) {
    if (side.shape[dimension] == op.shape[dimension]) {
      extent *= op.shape[dimension];
    } else {
      end_run();
      rows *= op.shape[dimension];
    }
  }
  // The samples are one more dimension, which continues the last run and has no end.
  if (graph[side.tensor].constant) {
    end_run();
  } else {
    append(moves, ", Along<{}, 0, {}>", rows, stride);
  }
  return format("{}<{}{}>{{side{}}}", columns > 1 ? "ColumnSide" : "RowSide", spell(graph[side.tensor].type.element),
                moves, index);
}

}  // namespace

EpilogueCode write_epilogue(const ir::Graph& graph, const ir::Operator& op, size_t column_dimensions) {
  std::set<int32_t> sides = sides_read_by(op.expression, Opcode::Side);
  std::string elements;
  std::string readers;
  for (const int32_t index : sides) {
    append(elements, ", {} element{}", lane_type(ir::lane_of(graph[op.sides[index].tensor].type.element)), index);
    append(readers, ",\n      {}", side_reader(graph, op, index, column_dimensions));
  }

  const ExpressionWriter writer(graph, op);
  EpilogueCode code;
  append(code.statements, "  const auto fused = [=]({} core{}) {{\n{}  }};\n", lane_type(core_lane(graph, op.core)),
         elements, writer.body());
  append(code.statements, "  const auto epilogue = make_epilogue<{}>(output, fused{});\n",
         element_count({op.shape.end() - column_dimensions, op.shape.end()}), readers);
  sides.merge(sides_read_by(op.expression, Opcode::Table));
  for (const int32_t index : sides) {
    code.parameters.push_back(tensor_parameter(graph, format("side{}", index), op.sides[index].tensor));
  }
  writer.add_constants(code.parameters);
  return code;
}

}  // namespace npu::cuda
