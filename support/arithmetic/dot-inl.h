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
#include <type_traits>

#include <hwy/highway.h>

#include "support/arithmetic/float-inl.h"

#define NPU_INLINE_LAMBDA HWY_ATTR __attribute__((always_inline))

HWY_BEFORE_NAMESPACE();
namespace npu::simd::HWY_NAMESPACE {

// The most sums that leave registers for the operands too.
constexpr int kMaxTileVectors = HWY_TARGET <= HWY_AVX3 || !HWY_ARCH_X86 ? 24 : 12;

// Sizeless vectors can only be variables, so there a tile points to those, and `with_tile` declares them. The compiler
// sees through the pointers, and keeps the vectors in registers all the same.
template <int kRows, int kVectors, typename Sum = Vector>
struct Tile {
  std::conditional_t<kIsSizeless, Sum*, Sum> sums[kRows][kVectors];

  // GCC would compile an implicit one for the wrong target, and could then not inline NEON's vectors' own.
  HWY_INLINE Tile() {}

  template <typename... Declared>
  HWY_INLINE explicit Tile(Declared*... declared) : sums{declared...} {}

  HWY_INLINE Sum& operator()(int row, int vector = 0) {
    if constexpr (kIsSizeless) {
      return *sums[row][vector];
    } else {
      return sums[row][vector];
    }
  }
};

// Calls `use(tile)` with a new tile, whose sums are not yet set.
template <int kRows, int kVectors, typename Sum = Vector, typename Use, typename... Declared>
HWY_INLINE void with_tile(const Use& use, Declared*... declared) {
  if constexpr (!kIsSizeless) {
    Tile<kRows, kVectors, Sum> tile;
    use(tile);
  } else if constexpr (sizeof...(Declared) < kRows * kVectors) {
    Sum sum;
    with_tile<kRows, kVectors, Sum>(use, declared..., &sum);
  } else {
    Tile<kRows, kVectors, Sum> tile(declared...);
    use(tile);
  }
}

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
  for (int i = 0; i < kRows * kVectors; ++i) visit(tile(i / kVectors, i % kVectors), i / kVectors, i % kVectors);
}

template <int kRows, int kVectors, typename Sum, typename Number>
HWY_INLINE void fill(Tile<kRows, kVectors, Sum>& tile, Number value) {
  for_each_sum(tile, [&](Sum& sum, int, int) NPU_INLINE_LAMBDA { sum = splat(value); });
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

template <typename Tag>
HWY_INLINE hn::Vec<Tag> add_products(Tag tag, hn::Vec<Tag> sum, hn::Vec<Tag> quads, const int8_t* weights) {
  const auto inputs = hn::BitCast(hn::Repartition<uint8_t, Tag>(), quads);
  return hn::SumOfMulQuadAccumulate(tag, inputs, hn::LoadU(hn::Repartition<int8_t, Tag>(), weights), sum);
}

template <typename Tag>
HWY_INLINE hn::Vec<Tag> add_products(Tag tag, hn::Vec<Tag> sum, hn::Vec<Tag> quads, const int16_t* weights) {
  const hn::Repartition<int16_t, Tag> int16s;
  const auto inputs = hn::BitCast(int16s, quads);
  if constexpr (!kIsX86) return hn::Add(sum, hn::WidenMulPairwiseAdd(tag, inputs, hn::LoadU(int16s, weights)));
  hn::Vec<Tag> unused = sum;  // On x86 this is one instruction, which leaves the sums in order.
  return hn::ReorderWidenMulAccumulate(tag, inputs, hn::LoadU(int16s, weights), sum, unused);
}

template <typename Tag>
HWY_INLINE hn::Vec<Tag> add_products(Tag tag, hn::Vec<Tag> sum, hn::Vec<Tag> quads, const float* weights) {
  if constexpr (HWY_NATIVE_FMA) {
    return hn::MulAdd(quads, hn::LoadU(tag, weights), sum);
  } else {
    return multiply_add(quads, load(weights), sum);
  }
}

// Adds one step to the tile: the quad at `offset` in each row, times each column's weights. With `kEndsInHalf`, only
// the lower half of each row's last vector is wanted, which some CPUs make in half the time.
template <Quads kQuads, bool kEndsInHalf = false, int kRows, int kVectors, typename Sum, typename Weight>
HWY_INLINE void accumulate(Tile<kRows, kVectors, Sum>& tile, const uint8_t* const (&rows)[kRows], int64_t offset,
                           const Weight* weights) {
  const hn::Rebind<hn::TFromV<Sum>, Int32s> tag;
  HWY_UNROLL(32)
  for (int row = 0; row < kRows; ++row) {
    HWY_UNROLL(4)
    for (int vector = 0; vector < kVectors; ++vector) {
      const int64_t column = vector * lanes();
      const Sum quads = load_quads<kQuads, hn::TFromV<Sum>>(rows[row] + offset, column);
      const Weight* const own_weights = weights + 4 / sizeof(Weight) * column;
      Sum& sum = tile(row, vector);
      if constexpr (kEndsInHalf) {
        if (vector == kVectors - 1) {
          const hn::Half<decltype(tag)> half;
          sum = hn::ResizeBitCast(tag, add_products(half, hn::LowerHalf(sum), hn::LowerHalf(quads), own_weights));
          continue;
        }
      }
      sum = add_products(tag, sum, quads, own_weights);
    }
  }
}

}  // namespace npu::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
