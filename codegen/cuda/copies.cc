// Chooses the widest accesses that a move or a gather allows.
#include <algorithm>
#include <numeric>

#include "codegen/cuda/spell.h"
#include "codegen/cuda/step.h"

namespace npu::cuda {
namespace {

constexpr int64_t kLargestTileSide = 8;  // Of a transposed tile, which a thread holds in registers.

static_assert(kMostAxes == kMaxRank);

Parameter copied_input(const ir::Graph& graph, ir::TensorId tensor) {
  const int64_t size = byte_size(graph[tensor].type.element);
  Parameter input = tensor_parameter(graph, "input", tensor);
  input.type = size == 1 ? "U8" : size == 2 ? "U16" : size == 4 ? "U32" : "U64";
  return input;
}

// On one side of a copy, the greatest number that divides the length and the start of every run along `axis`.
int64_t alignment(const plan::Copy& copy, const plan::CopyAxis& axis, int64_t plan::CopyAxis::* stride, int64_t start) {
  int64_t divisor = std::gcd(axis.extent, start);
  for (const plan::CopyAxis& other : copy.axes) {
    if (&other != &axis) divisor = std::gcd(divisor, other.*stride);
  }
  return divisor;
}

void cut_into_tiles(plan::CopyAxis& axis, int64_t side) {
  axis = {axis.extent / side, axis.from_stride * side, axis.to_stride * side};
}

// Leaves the copy's axes counting tiles.
void choose_tiles(const ir::Graph& graph, plan::Copy& copy, CopyShape& shape) {
  const auto read_width = [&](const plan::CopyAxis& axis) {
    const int64_t start = std::gcd(copy.from, shape.from_sample);
    return access_width(graph, copy.input, alignment(copy, axis, &plan::CopyAxis::from_stride, start));
  };
  plan::CopyAxis& across = copy.axes.back();
  if (across.to_stride != 1) return;
  const int64_t start = std::gcd(copy.to, shape.to_sample);
  shape.width = access_width(graph, copy.output, alignment(copy, across, &plan::CopyAxis::to_stride, start));
  shape.column_stride = across.from_stride;

  const auto down = std::ranges::find(copy.axes, 1, &plan::CopyAxis::from_stride);
  if (across.from_stride == 1) {
    shape.width = std::min(shape.width, read_width(across));
  } else if (down != copy.axes.end()) {
    shape.width = std::gcd(shape.width, kLargestTileSide);
    shape.height = std::gcd(read_width(*down), kLargestTileSide);
    shape.row_stride = down->to_stride;
    cut_into_tiles(*down, shape.height);
  }
  cut_into_tiles(across, shape.width);
}

}  // namespace

CoreCall plan_copy(const ir::Graph& graph, const plan::Copy& copy) {
  const auto sample_elements = [&](ir::TensorId id) -> U32 {
    return graph[id].constant ? 0 : element_count(graph[id].type.shape);
  };
  CopyShape shape{sample_elements(copy.input), sample_elements(copy.output)};
  plan::Copy tiled = copy;
  choose_tiles(graph, tiled, shape);
  std::erase_if(tiled.axes, [](const plan::CopyAxis& axis) { return axis.extent == 1; });
  std::transform(tiled.axes.rbegin(), tiled.axes.rend(), shape.axes, [](const plan::CopyAxis& axis) {
    return CopyAxis{static_cast<U32>(axis.extent), static_cast<I32>(axis.from_stride),
                    static_cast<I32>(axis.to_stride)};
  });
  return {"copy",
          spell(shape),
          {copied_input(graph, copy.input), number_parameter("from", copy.from), number_parameter("to", copy.to)},
          shape.grid()};
}

CoreCall plan_gather(const ir::Graph& graph, const ir::Gather& core) {
  const Shape& input = core.input.shape;
  const GatherShape shape{.outer = static_cast<U32>(input[0]),
                          .length = static_cast<U32>(input[1]),
                          .count = static_cast<U32>(core.indices.shape[0]),
                          .inner = static_cast<U32>(input[2]),
                          .constant_input = graph[core.input.tensor].constant != nullptr,
                          .constant_indices = graph[core.indices.tensor].constant != nullptr,
                          .width = access_width(graph, core.input.tensor, input[2])};
  return {"gather",
          spell(shape),
          {copied_input(graph, core.input.tensor), tensor_parameter(graph, "indices", core.indices.tensor)},
          shape.grid()};
}

}  // namespace npu::cuda
