// What the two tensor-core convolutions share. Both are implicit GEMMs: rows are output pixels, columns are filters,
// and the depth runs over taps and channels. The matrix of patches is never stored, but read straight into registers.
//
// The instructions scatter a thread's share of the depth and of the columns, but a sum does not care for its order, nor
// a column for its name. So a thread takes neighbouring bytes as its depths and neighbouring filters as its columns,
// and the weights are packed to match:
//
//   one step of one row     | thread 0: 16 bytes | thread 1 | thread 2 | thread 3 |     two instructions deep
//   the results of one row  | thread 0: 2 filters from each tile | thread 1 | ... |
//
// With x and w as stored, sum (x - input_zero)(w - weight_zero) is
//   sum x w  -  weight_zero sum x  -  input_zero sum (w - weight_zero),
// whose last term comes ready in `offsets`. Weights past the depth equal weight_zero, so any input may meet them.
#pragma once

#include "codegen/cuda/kernels/team.cuh"
#include "codegen/cuda/kernels/window.cuh"

namespace npu::cuda {

// One thread's share of a warp's rows: two from each tile, half a tile apart.
template <ContractionShape kShape, typename Input>
class Patches {
 public:
  static constexpr U32 kRows = 2 * kShape.row_tiles;
  static constexpr U32 kStepBytes = kShape.step_bytes;

  // The thread's bytes of one step along the depth.
  struct Slice {
    Packed<Input, kStepBytes> rows[kRows];

    // The operand of instruction `index` in the step, for one tile.
    NPU_DEVICE void arrange(U32 tile, U32 index, U32 (&operand)[4]) const {
#pragma unroll
      for (U32 i = 0; i < 4; ++i) operand[i] = rows[2 * tile + i % 2].words[2 * index + i / 2];
    }
  };

  NPU_DEVICE Patches(const Input* input, I32 zero, U32 warp_row, U32 row_count, U32 group)
      : input_(input), zero_(zero), first_row_(warp_row + lane() / kQuadThreads), row_count_(row_count), group_(group) {
    constexpr ContractionShape shape = kShape;
#pragma unroll
    for (U32 i = 0; i < kRows; ++i) {
      corners_[i] = corner_of(shape.window, at_most_last(row(i), row_count)) +
                    step_to(shape.window, 0, group * shape.group_channels());
    }
  }

  template <Use kUse>
  NPU_DEVICE Slice load(U32 step) const {
    constexpr ContractionShape shape = kShape;
    constexpr bool ragged = shape.depth() % (kQuadThreads * kStepBytes) != 0;
    const U32 first_depth = (step * kQuadThreads + lane() % kQuadThreads) * kStepBytes;
    Slice slice = {};
#pragma unroll
    for (U32 byte = 0; byte < kStepBytes; byte += shape.load_bytes) {
      const U32 depth = ragged && first_depth + byte >= shape.depth() ? 0 : first_depth + byte;
      const Place to_tap = step_to(shape.window, depth / shape.group_channels(), depth % shape.group_channels());
#pragma unroll
      for (U32 i = 0; i < kRows; ++i) {
        const auto part = load_padded<shape.load_bytes, kUse>(input_, shape.window, corners_[i] + to_tap, zero_);
#pragma unroll
        for (U32 at = 0; at < shape.load_bytes; at += 4) {
          slice.rows[i].words[(byte + at) / 4] += part.words[at / 4] << (byte % 4 * 8);
        }
      }
    }
    return slice;
  }

  // Runs the epilogue on the warp's filters from `warp_filter` on. `sums` is [row tile][column tile][4].
  template <typename Sums, typename Epilogue>
  NPU_DEVICE void store(const Sums& sums, U32 warp_filter, const I32* offsets, const Epilogue& finish) const {
    constexpr ContractionShape shape = kShape;
    const U32 first_filter = warp_filter + lane() % kQuadThreads * shape.thread_filters();
#pragma unroll
    for (U32 filter = 0; filter < shape.thread_filters(); filter += shape.width) {
      if (!shape.fills_warps() && first_filter + filter >= shape.filters) return;
      const U32 column = group_ * shape.filters + first_filter + filter;
      const auto offset = load_packed<shape.width>(offsets + column);
#pragma unroll
      for (U32 i = 0; i < kRows; ++i) {
        I32 results[shape.width];
#pragma unroll
        for (U32 j = 0; j < shape.width; ++j) {
          results[j] = scalar::add(sums[i / 2][(filter + j) / 2][i % 2 * 2 + (filter + j) % 2], offset[j]);
        }
        if (row(i) < row_count_) finish(row(i), column, results);
      }
    }
  }

 private:
  static NPU_DEVICE U32 lane() { return thread_in_block() % kWarpThreads; }
  NPU_DEVICE U32 row(U32 i) const { return first_row_ + i * (kTileRows / 2); }

  const Input* input_;
  I32 zero_;
  U32 first_row_;
  U32 row_count_;
  U32 group_;
  Place corners_[kRows];
};

}  // namespace npu::cuda
