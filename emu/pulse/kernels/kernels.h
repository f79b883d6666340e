// The loops in which the emulator spends its time. They are written with Highway and built for several kinds of CPU,
// and give the same bits on all. Each works on whole vectors, so the emulator's own buffers are padded; Pulse's
// memories are read and written exactly.
#pragma once

#include <span>
#include <string_view>

#include "emu/pulse/elements.h"

namespace npu::pulse {

class Lanes;

// No CPU's vector holds more 32-bit values.
constexpr int64_t kVectorLanes = 16;

// The matrix kernels work on a multiple of this many rows.
constexpr int64_t kTileRows = 8;

// Rows of contiguous elements in one of Pulse's memories, and how many values apart they lie in a buffer.
struct RowLayout {
  Type type = Type::I8;
  int64_t length = 0;
  Repeat rows;
  int64_t pitch = 0;
};

// How stored elements become the factors of a product.
struct Encoding {
  Type type = Type::I8;
  int32_t zero = 0;
};

// For each row, where each tap's channels are stored: null on padding.
struct Patches {
  const uint8_t* const* starts = nullptr;
  int64_t rows = 0;
  int64_t taps = 1;
  int64_t channels = 0;
  Encoding encoding;
};

// Four bytes of factors: two i16, or one f32. Each step of a product takes one from each side.
using Quad = int32_t;

// The buffers of one product. `columns` is a multiple of `kVectorLanes`.
struct Factors {
  const Quad* inputs = nullptr;   // [rows][steps], with rows `pitch` apart.
  const Quad* weights = nullptr;  // [steps][columns]
  int64_t rows = 0;
  int64_t steps = 0;
  int64_t pitch = 0;
  int64_t columns = 0;
};

struct Kernels {
  std::string_view name;

  // Rows of `bytes`, in order, between two memories.
  void (*copy)(uint8_t* to, int64_t to_stride, const uint8_t* from, Repeat rows, int64_t bytes);

  // `values` are in the lane of the elements' type. `load` may write a vector past the end of each row.
  void (*load)(const uint8_t* from, const RowLayout& layout, void* values);
  void (*store)(uint8_t* to, const RowLayout& layout, const void* values);

  // Each converts `x` to the lane of its operands, and applies the scalar function of the same name.
  using Binary = void (*)(Lanes& x, const Lanes& y);
  using Rescale = void (*)(Lanes& x, const Lanes& multipliers, const Lanes& shifts);
  Binary add, subtract, multiply, minimum, maximum;
  Binary shift_left, shift_right_rounding, multiply_high;  // These three take i32 alone.
  Rescale rescale, rescale_once, rescale_wide;

  void (*to_f32)(const int32_t* from, float* to, int64_t count);
  void (*to_i32)(const float* from, int32_t* to, int64_t count);

  // Writes each patch's taps end to end, and then zeros to fill a quad. It may write a vector past them.
  void (*decode)(const Patches& patches, Quad* to, int64_t pitch);

  // From [kVectorLanes][steps] to [steps][kVectorLanes]. `steps` is a multiple of four.
  void (*transpose)(const Quad* from, int64_t from_pitch, int64_t steps, Quad* to, int64_t to_pitch);

  // These add to sums of [rows][columns]. A depthwise one has weights of [taps][columns], less their zero point, as i32
  // or f32.
  void (*add_products)(const Factors& factors, Type sum_type, void* sums);
  void (*add_depthwise)(const Patches& patches, const void* weights, int64_t columns, void* sums);
};

// Those that this CPU can run, fastest first.
std::span<const Kernels* const> available_kernels();

// The first of those, unless a test has put another in its place.
const Kernels*& chosen_kernels();

inline const Kernels& kernels() { return *chosen_kernels(); }

}  // namespace npu::pulse
