// Chooses the shape of a contraction's register tile, from an estimate of cycles.
#pragma once

#include "codegen/highway/packing.h"

namespace npu::highway {

struct Tiling {
  Blocking blocking;
  int64_t rows = 1;
  double cycles = 0;  // For one band.

  int64_t vectors() const { return rows * blocking.width / kColumnGroup; }
};

Tiling choose_tiling(const ir::Contraction& core, const Band& band, const Shape& results);

}  // namespace npu::highway
