// Chooses how the threads share a pooling or a reduction.
#include <algorithm>

#include "codegen/cuda/spell.h"
#include "codegen/cuda/step.h"
#include "codegen/cuda/tiles.h"
#include "codegen/cuda/window.h"

namespace npu::cuda {
namespace {

U32 choose_lanes(const ReductionShape& shape) {
  constexpr U32 kTapsPerLane = 8;
  // Where there are several teams to a pixel, a warp holds at least four, so that it reads whole sectors.
  const U32 most_lanes = shape.window.channels == shape.width ? kWarpThreads : kWarpThreads / 4;
  return std::clamp(std::bit_floor(shape.window.taps() / kTapsPerLane), 1U, most_lanes);
}

CoreCall plan_reduction(const ir::Graph& graph, ir::TensorId input, const Window& window, ir::Reducer reducer,
                        bool across_channels, const Crew& crew) {
  ReductionShape shape{.window = window,
                       .reducer = reducer == ir::Reducer::Sum       ? Reducer::Sum
                                  : reducer == ir::Reducer::Minimum ? Reducer::Minimum
                                                                    : Reducer::Maximum,
                       .width = access_width(graph, input, window.channels),
                       .across_channels = across_channels};
  const ir::Lane lane = ir::lane_of(graph[input].type.element);
  if (lane != ir::Lane::F32) shape.lanes = choose_lanes(shape);
  choose_tiles(shape, crew);
  return {"reduction",
          spell(shape),
          {tensor_parameter(graph, "input", input), number_parameter("neutral", neutral_value(reducer, lane), lane)},
          shape.grid()};
}

}  // namespace

CoreCall plan_core(const ir::Graph& graph, const ir::Operator& op, const ir::Pooling& core, const Crew& crew) {
  const Window window = make_window(graph, core.input, op.shape, core.rows, core.columns);
  return plan_reduction(graph, core.input.tensor, window, core.reducer, false, crew);
}

CoreCall plan_core(const ir::Graph& graph, const ir::Operator& /*op*/, const ir::Reduction& core, const Crew& crew) {
  // An innermost axis is cut into pieces that pass for channels, so that it too is read in wide accesses.
  const auto& [input, shape] = core.input;
  const bool innermost = shape[2] == 1;
  const int64_t channels = innermost ? access_width(graph, input, shape[1]) : shape[2];
  const int64_t length = shape[1] * shape[2] / channels;
  const Window window =
      make_window(graph, {input, {shape[0], length, 1, channels}}, {shape[0], 1, 1, channels}, {.taps = length}, {});
  return plan_reduction(graph, input, window, core.reducer, innermost, crew);
}

}  // namespace npu::cuda
