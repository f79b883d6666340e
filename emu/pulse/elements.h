// Pulse's element types as C++ sees them, and the way from each to its lane and back.
#pragma once

#include <algorithm>
#include <concepts>
#include <limits>

#include "emu/pulse/units.h"
#include "support/arithmetic/scalar.h"

namespace npu::pulse {

using I32 = int32_t;
using I64 = int64_t;
using Repeat = isa::StridedRange::Repeat;

enum class Bf16 : uint16_t {};

inline int64_t size_of(Type type) { return static_cast<int64_t>(formulas::size_of(static_cast<int>(type))); }
inline Type lane_of(Type type) { return static_cast<Type>(formulas::lane_of(static_cast<int>(type))); }

template <typename Value>
constexpr Type kLaneOf = std::same_as<Value, float> ? Type::F32
                         : sizeof(Value) == 8       ? Type::I64
                                                    : Type::I32;

// Calls `action` with a zero of the C++ type that holds `type`.
void with_element_type(Type type, const auto& action) {
  switch (type) {
    case Type::I8:
      return action(int8_t{});
    case Type::U8:
      return action(uint8_t{});
    case Type::I16:
      return action(int16_t{});
    case Type::I32:
      return action(I32{});
    case Type::I64:
      return action(I64{});
    case Type::F32:
      return action(float{});
    case Type::Bf16:
      return action(Bf16{});
  }
}

void with_lane_type(Type lane, const auto& action) {
  if (lane == Type::I32) return action(I32{});
  if (lane == Type::I64) return action(I64{});
  return action(float{});
}

template <typename Element>
auto widen(Element element) {
  if constexpr (std::same_as<Element, Bf16>) {
    return scalar::f32::from_bf16(static_cast<uint16_t>(element));
  } else {
    return +element;
  }
}

template <typename Element>
using LaneValue = decltype(widen(Element{}));

// Hosts differ in the NaNs that they make, so only one is ever written.
constexpr uint32_t kNanBits = 0x7fc00000;

template <typename Element>
Element narrow(LaneValue<Element> value) {
  if constexpr (std::same_as<Element, Bf16>) {
    return Bf16{scalar::f32::to_bf16(value)};
  } else if constexpr (std::same_as<Element, float>) {
    return scalar::f32::is_nan(value) ? scalar::f32::from_bits(kNanBits) : value;
  } else {
    using Limits = std::numeric_limits<Element>;
    return static_cast<Element>(std::clamp<LaneValue<Element>>(value, Limits::min(), Limits::max()));
  }
}

}  // namespace npu::pulse
