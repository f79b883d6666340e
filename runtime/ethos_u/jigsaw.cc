// The first element that is still missing must be the corner of some block. The best block for that corner goes there.
#include "runtime/ethos_u/jigsaw.h"

#include <set>

#include "runtime/host/compare.h"

namespace npu::runtime {
namespace {

// Where a block's elements go in the tensor: its runs of channels lie at even distances.
struct Placing {
  const Block* block = nullptr;
  int64_t corner = 0;
  int64_t rows = 1;
  int64_t columns = 1;
  int64_t length = 0;
  int64_t row_stride = 0;
  int64_t column_stride = 0;

  // Calls `visit(index_in_block, index_in_tensor)` for each element, until that gives false.
  bool all_of(const auto& visit) const {
    for (int64_t run = 0; run < rows * columns; ++run) {
      const int64_t start = corner + run / columns * row_stride + run % columns * column_stride;
      for (int64_t i = 0; i < length; ++i) {
        if (!visit(run * length + i, start + i)) return false;
      }
    }
    return true;
  }
};

// As a box of the tensor; or else, since Vela may have reshaped that, as all of it or as a run of its pixels.
std::optional<Placing> place(const Block& block, const TensorType& tensor, int64_t corner) {
  const Shape& box = block.array.type.shape;
  const int64_t size = element_count(box);
  const int64_t total = element_count(tensor.shape);
  if (block.array.type.element != tensor.element || corner + size > total) return std::nullopt;
  if (size == total) return Placing{.block = &block, .length = size};
  if (!block.writer) return std::nullopt;
  const int64_t depth = tensor.shape.back();
  const int64_t width = tensor.shape.size() < 2 ? 1 : tensor.shape[tensor.shape.size() - 2];
  if (corner % depth + box[2] > depth) return std::nullopt;
  const bool is_box =
      corner / depth % width + box[1] <= width && corner / depth / width + box[0] <= total / depth / width;
  if (!is_box && corner / depth + box[0] * box[1] > total / depth) return std::nullopt;
  return Placing{&block, corner, box[0], box[1], box[2], (is_box ? width : box[1]) * depth, depth};
}

// One less the mean distance, in units of what it is between elements that have nothing to do with each other.
double measure_likeness(const Placing& placing, const Array& tensor) {
  constexpr double kFarthest = 0.25;  // Neighbouring layers can be nearly as like each other as this.
  constexpr int64_t kScramble = 7919;
  const ElementType type = tensor.type.element;
  const int64_t total = element_count(tensor.type.shape);
  double distance = 0;
  double by_chance = 0;
  placing.all_of([&](int64_t from, int64_t to) {
    const Number value(type, placing.block->array.data, from);
    distance += value.distance_to({type, tensor.data, to});
    by_chance += value.distance_to({type, tensor.data, (to * kScramble + 1) % total});
    return true;
  });
  return distance == 0 ? 1 : distance < kFarthest * by_chance ? 1 - distance / by_chance : 0;
}

// `judge(placing)` gives its likeness, or nothing to refuse it. Of equals the largest wins, and of the unlike the
// first.
std::optional<Assembly> assemble(const Array& tensor, std::span<const Block* const> blocks, const auto& judge) {
  const int64_t total = element_count(tensor.type.shape);
  const int64_t size = byte_size(tensor.type.element);
  Assembly whole{Bytes(tensor.data.size()), std::vector<const Block*>(total)};
  std::set<const Block*> used;
  for (int64_t corner = 0; corner < total; ++corner) {
    if (whole.makers[corner] != nullptr) continue;
    std::optional<Placing> best;
    std::pair<double, int64_t> best_merit(-1, 0);
    for (const Block* block : blocks) {
      const std::optional<Placing> placing = place(*block, tensor.type, corner);
      if (!placing || used.contains(block)) continue;
      const double likeness = judge(*placing).value_or(-2);
      const std::pair merit(likeness, likeness > 0 ? element_count(block->array.type.shape) : 0);
      if (merit > best_merit) std::tie(best, best_merit) = std::pair(placing, merit);
    }
    if (!best) return std::nullopt;
    used.insert(best->block);
    whole.likeness += best_merit.first * static_cast<double>(best_merit.second) / static_cast<double>(total);
    best->all_of([&, block = best->block](int64_t from, int64_t to) {
      std::memcpy(&whole.bytes[to * size], &block->array.data[from * size], size);
      whole.makers[to] = block;
      return true;
    });
  }
  return whole;
}

}  // namespace

std::optional<Assembly> assemble_exactly(const Array& tensor, std::span<const Block* const> blocks) {
  const int64_t size = byte_size(tensor.type.element);
  return assemble(tensor, blocks, [&](const Placing& placing) {
    const bool is_equal = placing.all_of([&](int64_t from, int64_t to) {
      return std::memcmp(&placing.block->array.data[from * size], &tensor.data[to * size], size) == 0;
    });
    return is_equal ? std::optional(1.0) : std::nullopt;
  });
}

std::optional<Assembly> assemble_roughly(const Array& tensor, std::span<const Block* const> blocks) {
  return assemble(tensor, blocks,
                  [&](const Placing& placing) { return std::optional(measure_likeness(placing, tensor)); });
}

}  // namespace npu::runtime
