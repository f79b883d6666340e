// Chooses a template for a contraction or a product, and how much of the work each of its threads takes.
#include <algorithm>
#include <numeric>

#include "codegen/cuda/rescales.h"
#include "codegen/cuda/spell.h"
#include "codegen/cuda/step.h"
#include "codegen/cuda/weights.h"
#include "codegen/cuda/window.h"

namespace npu::cuda {
namespace {

bool holds_bytes(const ir::Graph& graph, const ir::View& view) {
  return byte_size(graph[view.tensor].type.element) == 1;
}

const ir::Tensor* bias_tensor(const ir::Graph& graph, const ir::Operator& op) {
  const std::optional<ir::NodeId> sum = find_bias(graph, op);
  return sum ? &graph[op.sides[op.expression[op.expression[*sum].arguments[1]].value].tensor] : nullptr;
}

// Halves one side of a tile, down to `least`, for as long as one sample would still not fill a block.
void shrink(const auto& shape, Tiles tiles, U32& side, U32 least) {
  while (tiles == Tiles::Small && side > least && 2 * shape.grid().blocks(1) * kBlockThreads <= kResidentThreads) {
    side = divide_up(side, 2);
  }
}

void choose_tiles(ContractionShape& shape, Tiles tiles) {
  constexpr U32 kMostColumnTiles = 8;
  const U32 columns = divide_up(shape.filters, kTileColumns);
  shape.column_tiles = std::min(std::bit_ceil(columns), kMostColumnTiles);
  shape.row_tiles = shape.column_tiles >= 4 ? 2 : 4;

  // With one row to a sample there are few rows in all, so a narrow layer must be cut finer to fill the GPU.
  const U32 finer = std::max(std::bit_floor(columns / 16), 2U);
  if (shape.window.pixels() == 1 && finer < kMostColumnTiles) {
    shape.column_tiles = std::min(shape.column_tiles, finer);
    shape.row_tiles = 1;
  }
  shrink(shape, tiles, shape.row_tiles, 1);
  shrink(shape, tiles, shape.column_tiles, 2);

  const bool deep = shape.depth() > kTileDepth;
  shape.step_bytes = deep && shape.group_channels() % 16 == 0 ? 16 : 8;
  shape.load_bytes = std::gcd(shape.group_channels(), shape.step_bytes);
  shape.width = std::gcd(shape.filters, shape.thread_filters());
}

void choose_tiles(DepthwiseShape& shape, Tiles tiles) {
  constexpr U32 kTallestStrip = 5;
  constexpr U32 kWidestStrip = 8;
  const Axis& rows = shape.window.rows;
  const bool windows_overlap = rows.dilation == 1 && rows.stride < rows.taps;
  // The strips are as even as can be, because the last one repeats what it shares with the one before.
  shape.height = windows_overlap ? divide_up(rows.output, divide_up(rows.output, kTallestStrip)) : 1;
  shape.width = shape.multiplier == 1 ? std::gcd(shape.window.channels, kWidestStrip) : 1;
  shrink(shape, tiles, shape.width, 4);
  shrink(shape, tiles, shape.height, 1);
}

void choose_tiles(OrderedShape& shape, Tiles tiles) {
  constexpr U32 kSide = 4;
  shape.height = shape.matrices.count == 0 ? kSide : std::min(shape.matrices.rows, kSide);
  shape.width = std::gcd(shape.is_depthwise() ? shape.groups : shape.filters, kSide);
  shape.step = std::gcd(shape.group_channels(), kSide);
  shrink(shape, tiles, shape.height, 1);
  shrink(shape, tiles, shape.width, 1);
}

// A block's tile is 128 rows or more, and its start and end are paid for only by a long loop between them.
bool gains_from_stages(const ContractionShape& shape) {
  constexpr U32 kLeastDepth = 128;
  const bool fills_the_gpu = shape.window.pixels() >= 32 || shape.filters >= 2048;
  return shape.groups == 1 && !shape.has_weight_zero && shape.window.channels % kWidestAccessBytes == 0 &&
         shape.depth() >= kLeastDepth && shape.filters >= kStripTiles * kTileColumns && fills_the_gpu;
}

void choose_tiles(StagedShape& shape, Tiles /*tiles*/) {
  constexpr U32 kDepthForOneBlock = 4096;
  constexpr U32 kFiltersForOneBlock = 1024;
  ContractionShape& warp = shape.warp;
  warp.row_tiles = 1;
  warp.column_tiles = kStripTiles;
  warp.step_bytes = warp.load_bytes = kWidestAccessBytes;
  warp.width = std::gcd(warp.filters, warp.thread_filters());
  shape.strips = warp.row_warps() % 2 == 0 || warp.row_warps() > 5 ? 2 : 1;
  shape.warps = 8;

  // A block that fills its multiprocessor loads the least, but then nothing multiplies while it stores.
  if (warp.depth() >= kDepthForOneBlock && warp.filters >= kFiltersForOneBlock) {
    shape.strips = 4;
    shape.warps = 12;
  }
}

CoreCall plan_ordered(OrderedShape shape, Tiles tiles, Parameter input, Parameter weights, int32_t weight_zero) {
  choose_tiles(shape, tiles);
  return {"ordered",
          spell(shape),
          {std::move(input), std::move(weights), number_parameter("weight_zero", weight_zero)},
          shape.grid()};
}

}  // namespace

CoreCall plan_core(const ir::Graph& graph, const ir::Operator& op, const ir::Contraction& core, Tiles tiles) {
  const Window window = make_window(graph, core.input, op.shape, core.rows, core.columns);
  const U32 groups = core.groups;
  const U32 filters = op.shape.back() / groups;
  const Parameter input = tensor_parameter(graph, "input", core.input.tensor);
  if (!holds_bytes(graph, core.input)) {
    return plan_ordered({window, {}, groups, filters}, tiles, input,
                        {"weights", spell(graph[core.weights.tensor].type.element), filters_last(graph, core)},
                        core.weight_zero);
  }

  const SignedWeights weights(graph, core);
  const auto call = [&](std::string_view kind, auto shape) {
    choose_tiles(shape, tiles);
    return CoreCall{kind,
                    spell(shape),
                    {input,
                     {"weights", "I8", weights.pack(shape)},
                     {"offsets", "I32", weights.offsets(core.input_zero, bias_tensor(graph, op))},
                     number_parameter("input_zero", core.input_zero),
                     number_parameter("weight_zero", weights.zero())},
                    shape.grid()};
  };
  if (groups == window.channels && filters < kTileColumns) {
    return call("depthwise", DepthwiseShape{window, filters, weights.zero() != 0});
  }
  const ContractionShape shape{window, groups, filters, weights.zero() != 0};
  return tiles == Tiles::Staged && gains_from_stages(shape) ? call("staged", StagedShape{shape})
                                                            : call("contraction", shape);
}

CoreCall plan_core(const ir::Graph& graph, const ir::Operator& op, const ir::Product& core, Tiles tiles) {
  const Matrices matrices{static_cast<U32>(op.shape[0]), static_cast<U32>(op.shape[1]),
                          graph[core.weights.tensor].constant != nullptr};
  const U32 depth = core.input.shape[2];
  const U32 columns = op.shape[2];
  const bool constant_input = graph[core.input.tensor].constant != nullptr;
  const Parameter input = tensor_parameter(graph, "input", core.input.tensor);
  const Parameter weights = tensor_parameter(graph, "weights", core.weights.tensor);
  if (!holds_bytes(graph, core.input)) {
    const Window rows{matrices.count * matrices.rows, {}, {}, depth, constant_input};
    return plan_ordered({rows, matrices, 1, columns, core.transposed}, tiles, input, weights, core.weight_zero);
  }

  const ProductShape shape{matrices,        depth,          columns,
                           core.transposed, constant_input, std::gcd(columns, kProductColumns / kQuadThreads)};
  return {"product",
          spell(shape),
          {input, weights, number_parameter("input_zero", core.input_zero),
           number_parameter("weight_zero", core.weight_zero)},
          shape.grid()};
}

}  // namespace npu::cuda
