// What every kernel ends with: the fused expression over a few neighbouring results and their side inputs, and one
// saturating store.
#pragma once

#include "codegen/cuda/kernels/packed.cuh"

namespace npu::cuda {

// scalar::rescale in half the instructions, for a multiplier that is not negative. It shifts right by all but one bit,
// and rounds on the last; stepping a negative product down first turns ties upward into ties away from zero.
template <bool kShiftIsNegative>
NPU_SCALAR I32 quick_rescale(I32 x, I32 multiplier, I32 shift) {
  const I32 left = kShiftIsNegative ? 0 : scalar::maximum(shift, 0);
  const I32 rounds = kShiftIsNegative || shift < 0 ? 1 : 0;
  const I32 product = static_cast<I32>((I64{x << left} * multiplier + (1 << 30)) >> 31);
  const I32 halves = (product + (product >> 31 & -rounds)) >> (left - shift - rounds);
  return (halves + rounds) >> rounds;
}

// The same where the shift is negative, and results below zero need only not be above it, as before a ReLU. Ties may
// then all go upward, and so both roundings are one addend of the product.
NPU_SCALAR I32 rescale_above_zero(I32 x, I32 multiplier, I32 shift) {
  const I64 roundings = (I64{1} << 30) + (I64{1} << (30 - shift));
  return static_cast<I32>((I64{x} * multiplier + roundings) >> 32) >> (-1 - shift);
}

template <U32 kEntries, typename T>
NPU_DEVICE Lane<T> look_up(const T* table, I32 index) {
  return widen(table[scalar::clamp(index, 0, kEntries - 1)]);
}

// A side input moves on by `kStride` elements every `kRows` rows, and starts over after `kExtent` moves, or never if 0.
template <U32 kRows, U32 kExtent, U32 kStride>
struct Along {
  static NPU_DEVICE U32 offset(U32 row) {
    if constexpr (kExtent == 0) {
      return row / kRows * kStride;
    } else {
      return row / kRows % kExtent * kStride;
    }
  }
};

// A side input with an element for each column.
template <typename T, typename... Moves>
struct ColumnSide {
  const T* data;

  template <U32 kCount>
  NPU_DEVICE Packed<T, kCount> read(U32 row, U32 column) const {
    return load_packed<kCount>(data + (Moves::offset(row) + ... + column));
  }
};

// A side input with one element for a whole row.
template <typename T, typename... Moves>
struct RowSide {
  struct Repeated {
    Lane<T> value;
    NPU_DEVICE Lane<T> operator[](U32) const { return value; }
  };

  const T* data;

  template <U32 kCount>
  NPU_DEVICE Repeated read(U32 row, U32) const {
    return {widen(data[(Moves::offset(row) + ... + 0)])};
  }
};

template <typename Output, typename Core, U32 kCount, typename Fused, typename... Values>
NPU_DEVICE Packed<Output, kCount> evaluate(const Fused& fused, const Core (&cores)[kCount], const Values&... sides) {
  Lane<Output> results[kCount];
#pragma unroll
  for (U32 i = 0; i < kCount; ++i) results[i] = fused(cores[i], sides[i]...);
  return pack<Output>(results);
}

// Gives `finish(row, column, cores)`, which a kernel calls with an array of its core's results.
template <U32 kColumns, typename Output, typename Fused, typename... Sides>
NPU_DEVICE auto make_epilogue(Output* output, Fused fused, Sides... sides) {
  return [=]<typename Core, U32 kCount>(U32 row, U32 column, const Core(&cores)[kCount]) {
    store_packed(output + (row * kColumns + column),
                 evaluate<Output>(fused, cores, sides.template read<kCount>(row, column)...));
  };
}

}  // namespace npu::cuda
