// What expressions compute with. Tensors have seven element types, but arithmetic happens in three lanes:
//
//   i8, u8, i16, i32 -> i32        i64 -> i64        bf16, f32 -> f32
#pragma once

#include <bit>
#include <cstdint>
#include <string_view>

#include "support/data/tensor_type.h"

namespace npu::ir {

enum class Lane : uint8_t { I32, I64, F32 };

constexpr Lane lane_of(ElementType type) {
  return is_float(type) ? Lane::F32 : type == ElementType::I64 ? Lane::I64 : Lane::I32;
}

// The type that holds any of the lane's values.
constexpr ElementType element_type(Lane lane) {
  return lane == Lane::F32 ? ElementType::F32 : lane == Lane::I64 ? ElementType::I64 : ElementType::I32;
}

inline std::string_view name(Lane lane) { return npu::name(element_type(lane)); }

// A number in a lane that the context knows: an integer as itself, and a float as its 32 bits.
using Value = int64_t;

constexpr Value from_float(float number) { return std::bit_cast<uint32_t>(number); }
constexpr float to_float(Value value) { return std::bit_cast<float>(static_cast<uint32_t>(value)); }

// An element in its type's lane. Storing saturates an integer, and rounds a float.
Value load_value(ElementType type, const uint8_t* data, int64_t index);
void store_value(ElementType type, uint8_t* data, int64_t index, Value value);

}  // namespace npu::ir
