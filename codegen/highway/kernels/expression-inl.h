// The end of every operator. The generator writes its expression as a struct like this one, and a kernel hands it each
// tile of the core's results:
//
//   struct Expression0 {
//     using Core = Floats;
//     const Task& task;
//     float* output = task.pointer<float>(0);
//     float constant1 = task.number<float>(1);
//     Floats operator()(Core core, Place at) const { return maximum(core, splat(constant1)); }
//   };
//
// If the struct has a member `last_table`, each byte of its results is looked up there on the way to memory.
#if defined(NPU_HIGHWAY_EXPRESSION_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef NPU_HIGHWAY_EXPRESSION_INL_H
#undef NPU_HIGHWAY_EXPRESSION_INL_H
#else
#define NPU_HIGHWAY_EXPRESSION_INL_H
#endif

#include <cstdint>

#include <hwy/highway.h>

#include "codegen/highway/kernels/elements-inl.h"

HWY_BEFORE_NAMESPACE();
namespace npu::simd::HWY_NAMESPACE {

// Kernels see results as a matrix. This is where a vector's first lane lies in it.
struct Place {
  int64_t row;
  int64_t column;
  int64_t index;  // row * columns + column
};

// Where a tile lies in the results, and how many elements may be stored from the start of each of its rows. A kernel
// that makes results in order lets that run on into those that it has yet to make, as whole vectors are stored quicker.
struct Frame {
  int64_t row;
  int64_t column;
  int64_t columns;
  int64_t count;
};

// A shuffle picks among 16 entries by the `low` four bits, and each higher bit then chooses between two halves.
template <int kEntries>
HWY_INLINE ByteVector look_up_among(const uint8_t* table, ByteVector indices, ByteVector low) {
  if constexpr (kEntries == 16) {
    return hn::TableLookupBytes(hn::LoadDup128(Uint8s(), table), low);
  } else {
    constexpr int kHalf = kEntries / 2;
    return hn::IfThenElse(hn::TestBit(indices, hn::Set(Uint8s(), kHalf)),
                          look_up_among<kHalf>(table + kHalf, indices, low), look_up_among<kHalf>(table, indices, low));
  }
}

// `table` has 256 entries, and is aligned.
HWY_INLINE ByteVector look_up(const uint8_t* table, ByteVector indices) {
  const auto masked = [&](uint8_t mask) HWY_ATTR { return hn::And(indices, hn::Set(Uint8s(), mask)); };
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3_DL
  const auto in_half = hn::IndicesFromVec(Uint8s(), masked(127));
  const auto from = [&](const uint8_t* half) HWY_ATTR {
    return hn::TwoTablesLookupLanes(hn::Load(Uint8s(), half), hn::Load(Uint8s(), half + 64), in_half);
  };
  return hn::IfThenElse(hn::TestBit(indices, hn::Set(Uint8s(), 128)), from(table + 128), from(table));
#else
  return look_up_among<256>(table, indices, masked(15));
#endif
}

template <int kRows, int kVectors, typename Core, typename Expression>
HWY_INLINE void finish(Tile<kRows, kVectors, Core>& tile, const Expression& expression, Frame frame) {
  with_tile<kRows, kVectors, decltype(expression(tile(0), Place()))>([&](auto& results) NPU_INLINE_LAMBDA {
    // One column at a time, and before any store, so that each column's constants are loaded once.
    HWY_UNROLL(32)
    for (int i = 0; i < kRows * kVectors; ++i) {
      const int64_t row = frame.row + i % kRows;
      const int64_t column = frame.column + i / kRows * lanes();
      results(i % kRows, i / kRows) =
          expression(tile(i % kRows, i / kRows), Place{row, column, row * frame.columns + column});
    }
    const Rows<hwy::RemovePtr<decltype(expression.output)>> to = {
        expression.output + frame.row * frame.columns + frame.column, frame.columns, frame.count};
    if constexpr (requires { expression.last_table; }) {
      store_bytes(results, to,
                  [&](ByteVector bytes) NPU_INLINE_LAMBDA { return look_up(expression.last_table, bytes); });
    } else {
      store(results, to);
    }
  });
}

// The kernel of an expression with no core.
template <int kVectors, typename Expression>
void map(const Task& task) {
  const int64_t width = kVectors * lanes();
  const auto plan = task.plan<highway::Map>();
  const Expression expression = {task};
  const int64_t tiles_in_row = (plan.columns + width - 1) / width;
  const auto [rows, tiles] = task.turn == nullptr
                                 ? task.share(plan.rows, tiles_in_row)
                                 : highway::Share{*task.turn * plan.rows_in_image_row, {0, tiles_in_row}};
  const bool has_whole_rows = tiles.end - tiles.begin == tiles_in_row;
  for (int64_t row = rows.begin; row < rows.end; ++row) {
    const int64_t room = has_whole_rows ? (rows.end - row) * plan.columns : HWY_MIN(tiles.end * width, plan.columns);
    for (int64_t column = tiles.begin * width; column < tiles.end * width; column += width) {
      const Frame frame = {row, column, plan.columns, room - column};
      with_tile<1, kVectors>([&](auto& no_core) NPU_INLINE_LAMBDA {
        fill(no_core, 0);
        finish(no_core, expression, frame);
      });
    }
  }
}

// The rest is what expressions call, besides the twins of scalar.h.

// The place in a side input each of whose rows serves `repeat` rows of results, and which starts again after `period`.
HWY_INLINE Place broadcast_place(Place at, const hwy::Divisor& repeat, const hwy::Divisor& period, int64_t columns) {
  const int64_t row = period.Remainder(repeat.Divide(static_cast<uint32_t>(at.row)));
  return {row, at.column, row * columns + at.column};
}

// The place in a gather's input from which it would have picked the one at `at`.
HWY_INLINE Place picked_place(Place at, const int32_t* indices, const hwy::Divisor& count, int64_t length,
                              int64_t columns) {
  const auto pick = static_cast<uint32_t>(at.row);
  const int64_t row = count.Divide(pick) * length + scalar::i64::clamp(indices[count.Remainder(pick)], 0, length - 1);
  return {row, at.column, row * columns + at.column};
}

template <typename T>
HWY_INLINE auto look_up(const T* table, int32_t last, Vector index) {
  index = clamp(index, splat(0), splat(last));
  if constexpr (sizeof(T) == 4) {
    return hn::GatherIndex(hn::Rebind<T, Int32s>(), table, index);
  } else {
    const Longs indices = to_i64(index);
    return join(hn::GatherIndex(Int64s(), table, lower(indices)), hn::GatherIndex(Int64s(), table, upper(indices)));
  }
}

// Only the low byte of the index counts.
HWY_INLINE Vector look_up(const highway::ByteTable* table, Vector index) {
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3_DL
  return hn::And(as_vector(look_up(table->bytes, hn::BitCast(Uint8s(), index))), splat(255));
#else
  return hn::GatherIndex(Int32s(), table->words, hn::And(index, splat(255)));
#endif
}

// The rescale that `highway::Scaling` describes, from `column` on. Without `kSigned`, a result that should be negative
// may come out one too high, though never above zero.
template <bool kShiftsLeft, bool kSigned>
HWY_INLINE Vector scale(Vector x, const highway::Scaling* groups, uint64_t column) {
  const highway::Scaling& group = groups[column / highway::kColumnGroup];
  const uint64_t lane = kMinLanes == highway::kColumnGroup ? 0 : column % highway::kColumnGroup;
  const auto product = [&](Vector factors, const int64_t* multipliers, const int64_t* addends) HWY_ATTR {
    const Vector multiplier = as_vector(hn::Load(Int64s(), multipliers + lane / 2));
    return as_vector(hn::Add(hn::MulEven(factors, multiplier), hn::Load(Int64s(), addends + lane / 2)));
  };
  if constexpr (kShiftsLeft) x = hn::Shl(x, load(group.left + lane));
  Vector high = hn::InterleaveOdd(Int32s(), product(x, group.even_multipliers, group.even_addends),
                                  product(hn::DupOdd(x), group.odd_multipliers, group.odd_addends));
  if constexpr (kSigned) high = add(high, hn::BroadcastSignBit(x));  // Ties round away from zero.
  return hn::Shr(high, load(group.right + lane));
}

// The same by the columns' lines, which need a fused multiply-add.
template <bool kShiftsLeft, bool kSigned, bool kMirrors>
HWY_INLINE Vector scale_by_line(Vector x, const highway::Scaling* groups, uint64_t column) {
  if constexpr (!HWY_NATIVE_FMA) return scale<kShiftsLeft, kSigned>(x, groups, column);
  const highway::Scaling& group = groups[column / highway::kColumnGroup];
  const uint64_t lane = kMinLanes == highway::kColumnGroup ? 0 : column % highway::kColumnGroup;
  const Floats input = to_f32(x);
  const Floats intercept = load(group.intercepts + lane);
  const Floats line =
      multiply_add(input, load(group.slopes + lane), kMirrors ? hn::CopySignToAbs(intercept, input) : intercept);
  return hn::ConvertInRangeTo(Int32s(), line);
}

// See plane_fit.h. Without a fused multiply-add the result is `otherwise`, which the compiler else leaves out.
HWY_INLINE Vector plane(Vector x, Floats x_slope, Vector y, Floats y_slope, Floats intercept, Vector otherwise) {
  if constexpr (!HWY_NATIVE_FMA) return otherwise;
  const Floats height = multiply_add(to_f32(y), y_slope, multiply_add(to_f32(x), x_slope, intercept));
  const Floats whole_numbers = splat(0x1.8p23F);  // A float this large counts in ones, so adding it rounds.
  return subtract(as_vector(add(height, whole_numbers)), as_vector(whole_numbers));
}

}  // namespace npu::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
