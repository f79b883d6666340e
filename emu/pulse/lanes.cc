#include "emu/pulse/lanes.h"

#include <utility>

namespace npu::pulse {
namespace {

// Calls `action(index, byte_offset)` for each element. The compiler vectorises the loops whose step it knows.
template <typename Element>
void for_each_element(Repeat cols, Repeat rows, auto action) {
  constexpr int64_t kSize = sizeof(Element);
  if (rows.stride == cols.count * cols.stride) cols.count *= std::exchange(rows.count, 1);
  for (int64_t row = 0; row < rows.count; ++row) {
    const int64_t first = row * cols.count;
    const int64_t offset = row * rows.stride;
    if (cols.stride == kSize) {
      for (int64_t i = 0; i < cols.count; ++i) action(first + i, offset + i * kSize);
    } else {
      for (int64_t i = 0; i < cols.count; ++i) action(first + i, offset + i * cols.stride);
    }
  }
}

template <typename To, typename From>
To convert_value(From value) {
  if constexpr (std::same_as<From, float> && std::same_as<To, I32>) return scalar::f32::to_i32(value);
  if constexpr (std::same_as<From, float> && std::same_as<To, I64>) return scalar::f32::to_i64(value);
  if constexpr (std::same_as<From, I64> && std::same_as<To, I32>) return scalar::saturate(value);
  return static_cast<To>(value);
}

}  // namespace

void Lanes::load(const uint8_t* from, Type type, Repeat cols, Repeat rows) {
  lane_ = lane_of(type);
  size_ = cols.count * rows.count;
  with_element_type(type, [&]<typename Element>(Element) {
    auto* values = storage<LaneValue<Element>>(*this).data();
    for_each_element<Element>(cols, rows,
                              [=](int64_t i, int64_t offset) { values[i] = widen(npu::load<Element>(from + offset)); });
  });
}

void Lanes::store(uint8_t* to, Type type, Repeat cols, Repeat rows) {
  with_element_type(type, [&]<typename Element>(Element) {
    const auto* values = as<LaneValue<Element>>().data();
    for_each_element<Element>(cols, rows,
                              [=](int64_t i, int64_t offset) { npu::store(to + offset, narrow<Element>(values[i])); });
  });
}

void Lanes::look_up(const uint8_t* table, Type type, int64_t entries) {
  const std::span<const I32> indices = as<I32>();
  lane_ = lane_of(type);
  with_element_type(type, [&]<typename Element>(Element) {
    for (size_t i = 0; i < indices.size(); ++i) {
      const int64_t entry = std::clamp<int64_t>(indices[i], 0, entries - 1);
      storage<LaneValue<Element>>(*this)[i] = widen(npu::load<Element>(table + entry * sizeof(Element)));
    }
  });
}

void Lanes::assign(const Lanes& other, int64_t count) {
  lane_ = other.lane_;
  size_ = count;
  with_lane_type(lane_,
                 [&]<typename Value>(Value) { std::copy_n(other.data<Value>(), count, storage<Value>(*this).data()); });
}

void Lanes::convert(Type lane) {
  if (lane == lane_) return;
  with_lane_type(std::exchange(lane_, lane), [&]<typename From>(From) {
    with_lane_type(lane, [&]<typename To>(To) {
      std::transform(data<From>(), data<From>() + size_, storage<To>(*this).data(), convert_value<To, From>);
    });
  });
}

void add(Lanes& x, const Lanes& y) { apply<scalar::add, scalar::i64::add, scalar::f32::add>(x, y); }
void subtract(Lanes& x, const Lanes& y) { apply<scalar::subtract, scalar::i64::subtract, scalar::f32::subtract>(x, y); }
void multiply(Lanes& x, const Lanes& y) { apply<scalar::multiply, scalar::i64::multiply, scalar::f32::multiply>(x, y); }
void minimum(Lanes& x, const Lanes& y) { apply<scalar::minimum, scalar::i64::minimum, scalar::f32::minimum>(x, y); }
void maximum(Lanes& x, const Lanes& y) { apply<scalar::maximum, scalar::i64::maximum, scalar::f32::maximum>(x, y); }
void shift_left(Lanes& x, const Lanes& counts) { apply<scalar::shift_left, scalar::i64::shift_left>(x, counts); }
void shift_right_rounding(Lanes& x, const Lanes& counts) { apply<scalar::shift_right_rounding>(x, counts); }
void multiply_high(Lanes& x, const Lanes& y) { apply<scalar::multiply_high>(x, y); }

void rescale(Lanes& x, const Lanes& multipliers, const Lanes& shifts) {
  apply<scalar::rescale>(x, multipliers, shifts);
}

void rescale_once(Lanes& x, const Lanes& multipliers, const Lanes& shifts) {
  apply<scalar::rescale_once>(x, multipliers, shifts);
}

void rescale_wide(Lanes& x, const Lanes& multipliers, const Lanes& shifts) {
  transform([](I64 sum, I64 multiplier, I64 shift) -> I64 { return scalar::rescale_wide(sum, multiplier, shift); }, x,
            multipliers, shifts);
}

}  // namespace npu::pulse
