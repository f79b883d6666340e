// Chooses the shape of a contraction's register tile, from an estimate of cycles.
#pragma once

#include "codegen/highway/packing.h"

namespace npu::highway {

struct Tiling {
  Blocking blocking;
  int64_t rows = 1;
  int64_t columns = kColumnGroup;  // The blocks' width, or 8 fewer where one block holds all the filters.
  double cycles = 0;               // For one band.

  int64_t vectors() const { return rows * blocking.width / kColumnGroup; }
};

// `fewest_rows` of results must fill a tile.
Tiling choose_tiling(const ir::Contraction& core, const Band& band, const Shape& results, int64_t fewest_rows);

}  // namespace npu::highway
