// Chooses a kernel for an operator's core, and how much of the work each of its threads takes.
#include <algorithm>
#include <numeric>

#include "codegen/cuda/call.h"
#include "codegen/cuda/spell.h"
#include "codegen/cuda/weights.h"
#include "support/base/diagnostic.h"

namespace npu::cuda {
namespace {

Axis make_axis(const ir::WindowAxis& axis, int64_t input, int64_t output) {
  const int64_t end = (output - 1) * axis.stride + axis.reach() - axis.pad_before;
  return {static_cast<U32>(input),           static_cast<U32>(output),        static_cast<U32>(axis.taps),
          static_cast<U32>(axis.stride),     static_cast<U32>(axis.dilation), static_cast<U32>(axis.pad_before),
          axis.pad_before > 0 || end > input};
}

// An axis on which each output reads just the input at its own position.
bool is_pointwise(const Axis& axis) {
  return axis.taps == 1 && axis.stride == 1 && axis.pad_before == 0 && axis.input == axis.output;
}

Window make_window(const ir::Graph& graph, const ir::View& input, const Axis& rows, const Axis& columns) {
  Window window{static_cast<U32>(input.shape.front()), rows, columns, static_cast<U32>(input.shape.back()),
                graph[input.tensor].constant != nullptr};
  // Pixels that need no position are counted as images, which spares the kernel its divisions.
  if (is_pointwise(rows) && is_pointwise(columns)) window = {window.pixels(), {}, {}, window.channels, window.constant};
  return window;
}

template <typename Core>
Window sliding_window(const ir::Graph& graph, const ir::Operator& op, const Core& core) {
  return make_window(graph, core.input, make_axis(core.rows, core.input.shape[1], op.shape[1]),
                     make_axis(core.columns, core.input.shape[2], op.shape[2]));
}

// The most elements of `tensor` that one access can take from runs of `count`.
U32 access_width(const ir::Graph& graph, ir::TensorId tensor, int64_t count) {
  return std::gcd(count, kWidestAccessBytes / byte_size(graph[tensor].type.element));
}

void choose_tiles(ContractionShape& shape) {
  constexpr U32 kMostColumnTiles = 8;
  const U32 tiles = divide_up(shape.filters, kTileColumns);
  shape.column_tiles = std::min(std::bit_ceil(tiles), kMostColumnTiles);
  shape.row_tiles = shape.column_tiles >= 4 ? 2 : 4;

  // With one row to a sample there are few rows in all, so a narrow layer must be cut finer to fill the GPU.
  const U32 finer = std::max(std::bit_floor(tiles / 16), 2U);
  if (shape.window.pixels() == 1 && finer < kMostColumnTiles) {
    shape.column_tiles = std::min(shape.column_tiles, finer);
    shape.row_tiles = 1;
  }

  const bool deep = shape.depth() > kQuadThreads * 8;
  shape.step_bytes = deep && shape.group_channels() % 16 == 0 ? 16 : 8;
  shape.load_bytes = std::gcd(shape.group_channels(), shape.step_bytes);
  shape.width = std::gcd(shape.filters, shape.thread_filters());
}

void choose_tiles(DepthwiseShape& shape) {
  constexpr U32 kTallestStrip = 5;
  constexpr U32 kWidestStrip = 8;
  const Axis& rows = shape.window.rows;
  const bool windows_overlap = rows.dilation == 1 && rows.stride < rows.taps;
  // The strips are as even as can be, because the last one repeats what it shares with the one before.
  shape.height = windows_overlap ? divide_up(rows.output, divide_up(rows.output, kTallestStrip)) : 1;
  shape.width = shape.multiplier == 1 ? std::gcd(shape.window.channels, kWidestStrip) : 1;
}

void choose_tiles(ReductionShape& shape) {
  constexpr U32 kTapsPerLane = 8;
  // Where there are several teams to a pixel, a warp holds at least four, so that it reads whole sectors.
  const U32 most_lanes = shape.window.channels == shape.width ? kWarpThreads : kWarpThreads / 4;
  shape.lanes = std::clamp(std::bit_floor(shape.window.taps() / kTapsPerLane), 1U, most_lanes);
}

CoreCall plan(const ir::Graph& graph, const ir::Operator& op, const ir::Contraction& core) {
  const SignedWeights weights(graph, core);
  const auto call = [&](std::string_view function, std::string_view weight_type, auto shape) {
    choose_tiles(shape);
    std::vector<Parameter> parameters = {tensor_parameter(graph, "input", core.input.tensor)};
    parameters.push_back({"weights", weight_type, weights.pack(shape)});
    parameters.push_back({"offsets", "I32", weights.offsets(core.input_zero)});
    return CoreCall{function, spell(shape), std::move(parameters), shape.grid()};
  };

  const Window window = sliding_window(graph, op, core);
  const U32 groups = core.groups;
  const U32 filters = op.shape.back() / groups;
  if (groups == window.channels && filters < kTileColumns) {
    return call("depthwise", "U32", DepthwiseShape{window, filters, core.input_zero, weights.zero()});
  }
  return call("contraction", "I8", ContractionShape{window, groups, filters, core.input_zero, weights.zero()});
}

CoreCall plan_reduction(const ir::Graph& graph, ir::TensorId input, const Window& window, ir::Reducer reducer,
                        bool across_channels) {
  ReductionShape shape{.window = window,
                       .reducer = reducer == ir::Reducer::Sum       ? Reducer::Sum
                                  : reducer == ir::Reducer::Minimum ? Reducer::Minimum
                                                                    : Reducer::Maximum,
                       .width = access_width(graph, input, window.channels),
                       .across_channels = across_channels};
  choose_tiles(shape);
  return {"reduction", spell(shape), {tensor_parameter(graph, "input", input)}, shape.grid()};
}

CoreCall plan(const ir::Graph& graph, const ir::Operator& op, const ir::Pooling& core) {
  return plan_reduction(graph, core.input.tensor, sliding_window(graph, op, core), core.reducer, false);
}

CoreCall plan(const ir::Graph& graph, const ir::Operator& /*op*/, const ir::Reduction& core) {
  // An innermost axis is cut into pieces that pass for channels, so that it too is read in wide accesses.
  ir::View input = core.input;
  const bool innermost = input.shape[2] == 1;
  if (innermost) {
    input.shape[2] = access_width(graph, input.tensor, input.shape[1]);
    input.shape[1] /= input.shape[2];
  }
  const int64_t length = input.shape[1];
  const Window window = make_window(graph, input, make_axis({.taps = length}, length, 1), Axis());
  return plan_reduction(graph, input.tensor, window, core.reducer, innermost);
}

// The last dimensions act as one for as long as each side input has all of them or none.
CoreCall plan(const ir::Graph& graph, const ir::Operator& op, const ir::Map& /*core*/) {
  const auto last_elements = [](const Shape& shape, size_t count) {
    return element_count({shape.end() - count, shape.end()});
  };
  const auto act_as_one = [&](size_t count) {
    return std::ranges::all_of(op.expression.nodes, [&](const ir::Node& node) {
      if (node.opcode != ir::Opcode::Side) return true;
      const int64_t elements = last_elements(op.sides[node.value].shape, count);
      return elements == 1 || elements == last_elements(op.shape, count);
    });
  };
  size_t dimensions = op.shape.size();
  while (!act_as_one(dimensions)) --dimensions;

  const U32 columns = last_elements(op.shape, dimensions);
  const MapShape shape{static_cast<U32>(element_count(op.shape) / columns), columns,
                       access_width(graph, op.output, columns)};
  return {"map", spell(shape), {}, shape.grid(), dimensions};
}

}  // namespace

CoreCall plan_core(const ir::Graph& graph, const ir::Operator& op) {
  return std::visit(
      [&](const auto& core) -> CoreCall {
        if constexpr (requires { plan(graph, op, core); }) return plan(graph, op, core);
        fail("the CUDA back end lacks the core of '{}'", op.name());
      },
      op.core);
}

}  // namespace npu::cuda
