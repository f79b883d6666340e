// Products, in tiles of a few rows by a few vectors of columns. A tile's sums stay in registers from the first step to
// the last, and then go straight to the machine's memory.
#if defined(NPU_EMU_PRODUCT_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef NPU_EMU_PRODUCT_INL_H
#undef NPU_EMU_PRODUCT_INL_H
#else
#define NPU_EMU_PRODUCT_INL_H
#endif

#include <hwy/highway.h>

#include "emu/kernels/rows-inl.h"

HWY_BEFORE_NAMESPACE();
namespace npu::emu::HWY_NAMESPACE {

constexpr int kTileRows = 4;
constexpr int kTileVectors = simd::kMaxTileVectors >= 16 ? 4 : 2;

// Two products of an i16 and a weight of 9 bits are under 2^25, so this many steps cannot overflow 32 bits.
constexpr int64_t kExactSteps = 64;

// The columns of a product that one tile is wide, from `column` on. They are taken from the first row to the last.
template <typename Weight, typename Sum, simd::Quads kQuads, int kVectors>
class Columns {
 public:
  HWY_NOINLINE static void add_products(const Product& product, int64_t column) {
    const Columns columns(product, column);
    const int64_t rows = std::ssize(product.row_offsets);
    for (int64_t row = 0; row < rows; row += kTileRows) columns.make_tile(row, rows - 1);
  }

 private:
  // Sums of 64 bits are gathered in 32, a stretch of steps at a time.
  static constexpr bool kIsWide = std::same_as<Sum, I64>;

  template <typename Number>
  using Tile = simd::Tile<kTileRows, kVectors, decltype(simd::splat(Number{}))>;

  HWY_INLINE Columns(const Product& product, int64_t column)
      : product_(product), column_(column), pitch_(round_up(product.columns, kVectorLanes)) {
    simd::unrolled<kVectors>([&](int vector) NPU_INLINE_LAMBDA { start_[vector] = simd::splat(Sum{0}); });
    if constexpr (sizeof(Weight) == 1) take_off_zero();
  }

  HWY_INLINE const Weight* weights_of(int64_t step) const {
    return reinterpret_cast<const Weight*>(product_.weights + step * pitch_ + column_);
  }

  // The inputs' zero point times a column's weights is the same in every row.
  HWY_INLINE void take_off_zero() {
    if (product_.zero == 0) return;
    const Vector zeros = simd::as_vector(hn::Set(simd::Uint8s(), product_.zero));
    for (int64_t step = 0; step < std::ssize(product_.step_offsets); ++step) {
      simd::unrolled<kVectors>([&](int vector) NPU_INLINE_LAMBDA {
        const Vector products =
            simd::add_products(Int32s(), simd::splat(0), zeros, weights_of(step) + vector * kLanes * 4);
        start_[vector] = simd::subtract(start_[vector], products);
      });
    }
  }

  // Rows past the last repeat it.
  HWY_INLINE void make_tile(int64_t first_row, int64_t last_row) const {
    const Sums sums = product_.sums;
    const uint8_t* inputs[kTileRows];
    int64_t offsets[kTileRows];
    simd::unrolled<kTileRows>([&](int i) NPU_INLINE_LAMBDA {
      const int64_t row = std::min(first_row + i, last_row);
      inputs[i] = product_.inputs + product_.row_offsets[row] + (kQuads == simd::Quads::PerColumn ? column_ * 4 : 0);
      offsets[i] = row * sums.stride + column_ * sizeof(Sum);
    });
    const auto offset_of = [&](int row, int vector) { return offsets[row] + vector * kLanes * int64_t{sizeof(Sum)}; };
    const auto count_in = [&](int vector) {
      return vector + 1 < kVectors ? kLanes : product_.columns - column_ - vector * kLanes;
    };

    Tile<Sum> tile;
    for_each_sum([&](int row, int vector) NPU_INLINE_LAMBDA {
      auto& sum = tile.sums[row][vector];
      sum = start_[vector];
      if (sums.earlier == nullptr) return;
      const auto earlier = load_elements<Sum>(sums.earlier + offset_of(row, vector), count_in(vector));
      sum = sizeof(Weight) == 1 ? simd::add(sum, earlier) : earlier;
    });
    add_all_steps(tile, inputs);
    for_each_sum([&](int row, int vector) NPU_INLINE_LAMBDA {
      store_elements<Sum>(tile.sums[row][vector], sums.data + offset_of(row, vector), count_in(vector));
    });
  }

  HWY_INLINE void add_all_steps(Tile<Sum>& tile, const uint8_t* const (&inputs)[kTileRows]) const {
    const int64_t steps = std::ssize(product_.step_offsets);
    if constexpr (kIsWide) {
      for (int64_t step = 0; step < steps; step += kExactSteps) {
        Tile<I32> stretch;
        simd::fill(stretch, 0);
        add_steps(stretch, inputs, step, std::min(steps, step + kExactSteps));
        for_each_sum([&](int row, int vector) NPU_INLINE_LAMBDA {
          tile.sums[row][vector] = simd::add(tile.sums[row][vector], simd::to_i64(stretch.sums[row][vector]));
        });
      }
    } else {
      add_steps(tile, inputs, 0, steps);
    }
  }

  HWY_INLINE void add_steps(auto& tile, const uint8_t* const (&inputs)[kTileRows], int64_t step, int64_t end) const {
    do {
      simd::accumulate<kQuads>(tile, inputs, product_.step_offsets[step], weights_of(step));
    } while (++step < end);
  }

  HWY_INLINE static void for_each_sum(const auto& visit) {
    simd::unrolled<kTileRows * kVectors>([&](int i) NPU_INLINE_LAMBDA { visit(i / kVectors, i % kVectors); });
  }

  Product product_;  // A copy, which no store to memory can change.
  int64_t column_;
  int64_t pitch_;
  decltype(simd::splat(Sum{})) start_[kVectors];
};

// From `column` on, in the widest tiles that fit.
template <typename Weight, typename Sum, simd::Quads kQuads, int kVectors = kTileVectors>
HWY_INLINE void add_columns(const Product& product, int64_t column = 0) {
  for (; product.columns - column > (kVectors - 1) * kLanes; column += kVectors * kLanes)
    Columns<Weight, Sum, kQuads, kVectors>::add_products(product, column);
  if constexpr (kVectors > 1) add_columns<Weight, Sum, kQuads, kVectors - 1>(product, column);
}

inline void add_products(const Product& product) {
  using enum simd::Quads;
  if (product.packing == Packing::Bytes) return add_columns<int8_t, I32, Shared>(product);
  with_lane_type(product.sums.type, [&]<typename Sum>(Sum) HWY_ATTR {
    using Weight = std::conditional_t<std::integral<Sum>, int16_t, float>;
    product.is_depthwise ? add_columns<Weight, Sum, PerColumn>(product) : add_columns<Weight, Sum, Shared>(product);
  });
}

}  // namespace npu::emu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
