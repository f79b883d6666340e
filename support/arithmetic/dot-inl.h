// The inner loop of every matrix product: a tile of sums stays in registers while inputs and weights stream past, a
// quad of bytes to a lane. The type of the weights says what a quad holds:
//
//   weights    inputs      sum
//   4 x i8     4 x u8      i32, which wraps around and never saturates
//   2 x i16    2 x i16     The same
//   f32        f32         f32, by one fused multiply-add
//
//                         weights of one step: a quad for each column
//                         +--------+--------+
//   rows[0] + offset -->  | sum    | sum    |
//   rows[1] + offset -->  | sum    | sum    |
#if defined(NPU_ARITHMETIC_DOT_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef NPU_ARITHMETIC_DOT_INL_H
#undef NPU_ARITHMETIC_DOT_INL_H
#else
#define NPU_ARITHMETIC_DOT_INL_H
#endif

#include <cstdint>

#include <hwy/highway.h>

#include "support/arithmetic/float-inl.h"

#define NPU_INLINE_LAMBDA HWY_ATTR __attribute__((always_inline))

HWY_BEFORE_NAMESPACE();
namespace npu::simd::HWY_NAMESPACE {

// The most sums that leave registers for the operands too.
constexpr int kMaxTileVectors = HWY_TARGET <= HWY_AVX3 || !HWY_ARCH_X86 ? 24 : 12;

template <int kRows, int kVectors, typename Sum = Vector>
struct Tile {
  Sum sums[kRows][kVectors];
};

// Calls `visit(i)` for each i below `kCount`. GCC unrolls a loop too late to keep an array in registers from one pass
// of an outer loop to the next.
template <int kCount, typename Visit>
HWY_INLINE void unrolled(const Visit& visit) {
  if constexpr (kCount > 0) {
    unrolled<kCount - 1>(visit);
    visit(kCount - 1);
  }
}

// Calls `visit(sum, row, vector)`, unrolled, so that the sums can stay in registers.
template <int kRows, int kVectors, typename Sum, typename Visit>
HWY_INLINE void for_each_sum(Tile<kRows, kVectors, Sum>& tile, const Visit& visit) {
  HWY_UNROLL(32)
  for (int i = 0; i < kRows * kVectors; ++i) visit(tile.sums[i / kVectors][i % kVectors], i / kVectors, i % kVectors);
}

// Braces would not do: on some targets a vector's constructor leaves it as it is.
template <typename Number, int kRows, int kVectors>
HWY_INLINE auto zero_tile() {
  Tile<kRows, kVectors, decltype(splat(Number{0}))> tile;
  for_each_sum(tile, [](auto& sum, int, int) HWY_ATTR { sum = splat(Number{0}); });
  return tile;
}

enum class Quads {
  Shared,     // All columns take the same four input bytes, as in a matrix product.
  PerColumn,  // Each column takes the next four, as in a depthwise convolution.
};

template <Quads kQuads, typename T>
HWY_INLINE auto load_quads(const uint8_t* at, int64_t column) {
  if constexpr (kQuads == Quads::PerColumn) {
    return load(reinterpret_cast<const T*>(at) + column);
  } else {
    T quad = 0;
    hwy::CopyBytes<4>(at, &quad);
    return splat(quad);
  }
}

HWY_INLINE Vector add_products(Vector sum, Vector quads, const int8_t* weights) {
  const hn::RebindToSigned<Uint8s> int8s;
  return hn::SumOfMulQuadAccumulate(Int32s(), hn::BitCast(Uint8s(), quads), hn::LoadU(int8s, weights), sum);
}

HWY_INLINE Vector add_products(Vector sum, Vector quads, const int16_t* weights) {
  const hn::Repartition<int16_t, Int32s> int16s;
  const auto inputs = hn::BitCast(int16s, quads);
  if constexpr (!kIsX86) return add(sum, hn::WidenMulPairwiseAdd(Int32s(), inputs, hn::LoadU(int16s, weights)));
  Vector unused = sum;  // On x86 this is one instruction, which leaves the sums in order.
  return hn::ReorderWidenMulAccumulate(Int32s(), inputs, hn::LoadU(int16s, weights), sum, unused);
}

HWY_INLINE Floats add_products(Floats sum, Floats quads, const float* weights) {
  return multiply_add(quads, load(weights), sum);
}

// Adds one step to the tile: the quad at `offset` in each row, times each column's weights.
template <Quads kQuads, int kRows, int kVectors, typename Sum, typename Weight>
HWY_INLINE void accumulate(Tile<kRows, kVectors, Sum>& tile, const uint8_t* const (&rows)[kRows], int64_t offset,
                           const Weight* weights) {
  HWY_UNROLL(32)
  for (int row = 0; row < kRows; ++row) {
    HWY_UNROLL(4)
    for (int vector = 0; vector < kVectors; ++vector) {
      const int64_t column = vector * kLanes;
      Sum& sum = tile.sums[row][vector];
      sum = add_products(sum, load_quads<kQuads, hn::TFromV<Sum>>(rows[row] + offset, column),
                         weights + 4 / sizeof(Weight) * column);
    }
  }
}

}  // namespace npu::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
