#include "codegen/highway/tiling.h"

#include <algorithm>
#include <cmath>
#include <limits>

namespace npu::highway {
namespace {

// Merging pixels repeats the weights, so it is only for layers that have few.
constexpr int64_t kMaxMergedColumns = 96;

struct TileShape {
  int64_t width;
  int64_t rows;
};

// Few, because each that a model uses is compiled once for each form of expression. Earlier ones win ties.
constexpr TileShape kTileShapes[] = {{64, 4}, {48, 6}, {32, 8}, {16, 8}, {64, 3}, {64, 1},
                                     {32, 2}, {16, 1}, {56, 4}, {40, 6}, {24, 8}, {8, 8}};

// For a core that starts two dot products and two loads of 16 lanes a cycle.
double estimate_tile_cycles(const Band& band, double steps, TileShape tile) {
  constexpr double kDotLatency = 4;
  constexpr double kCyclesToStartStep = 0.25;
  constexpr double kCyclesToStartTile = 6;
  constexpr double kShareOfHalfVector = 0.6;
  const double cycles_to_finish_vector = band.element_size == 4 ? 1.5 : 3;
  const double vectors = static_cast<double>(tile.width) / kColumnGroup;
  const double sums = vectors * tile.rows;
  const double loads = vectors + (band.is_depthwise ? sums : tile.rows);
  const double per_step =
      kCyclesToStartStep + std::max({sums / 2, loads / 2, kDotLatency}) * (vectors < 1 ? kShareOfHalfVector : 1);
  return kCyclesToStartTile + steps * per_step + std::ceil(vectors) * tile.rows * cycles_to_finish_vector;
}

// A tile that ends in half a vector holds all the columns. No other has a vector to spare.
bool width_suits(int64_t width, const Band& band, int64_t columns, int64_t alike_columns) {
  if (width % kColumnGroup == 0) return width <= round_up(alike_columns, kColumnGroup);
  return !band.is_depthwise && width == round_up(columns, kColumnGroup / 2);
}

}  // namespace

Tiling choose_tiling(const ir::Contraction& core, const Band& band, const Shape& results, int64_t fewest_rows) {
  Tiling best = {.cycles = std::numeric_limits<double>::infinity()};
  const int64_t most_merged =
      can_merge_pixels(core, band) ? std::clamp<int64_t>(kMaxMergedColumns / results[3], 1, kColumnGroup) : 1;
  for (int64_t merged = 1; merged <= most_merged; ++merged) {
    if (results[2] % merged != 0) continue;
    const int64_t pixels = band.rows * results[2] / merged;
    const int64_t alike = count_alike_columns(core, band, merged);
    for (const TileShape tile : kTileShapes) {
      if (tile.rows > fewest_rows * results[2] / merged) continue;
      if (!width_suits(tile.width, band, merged * results[3], alike)) continue;
      const Blocking blocking = {merged, round_up(tile.width, kColumnGroup)};
      const int64_t tiles = ceil_div(pixels, tile.rows) * ceil_div(alike, tile.width) * (merged * results[3] / alike);
      const double cycles = tiles * estimate_tile_cycles(band, estimate_steps(core, band, blocking), tile);
      if (cycles < best.cycles) best = {blocking, tile.rows, tile.width, cycles};
    }
  }
  return best;
}

}  // namespace npu::highway
