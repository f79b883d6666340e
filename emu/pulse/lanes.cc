#include "emu/pulse/lanes.h"

#include <utility>

namespace npu::pulse {
namespace {

// Calls `action(index, byte_offset)` for each element.
void for_each_element(Repeat cols, Repeat rows, auto action) {
  for (int64_t row = 0; row < rows.count; ++row) {
    for (int64_t i = 0; i < cols.count; ++i) action(row * cols.count + i, row * rows.stride + i * cols.stride);
  }
}

template <typename To, typename From>
To convert_value(From value) {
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
    const auto element_at = [=](int64_t offset) { return widen(npu::load<Element>(from + offset)); };
    if (cols.stride == sizeof(Element)) {
      kernels().load(from, {type, cols.count, rows, cols.count}, values);
    } else if (cols.stride == 0) {
      for (int64_t row = 0; row < rows.count; ++row)
        std::fill_n(values + row * cols.count, cols.count, element_at(row * rows.stride));
    } else {
      for_each_element(cols, rows, [=](int64_t i, int64_t offset) { values[i] = element_at(offset); });
    }
  });
}

void Lanes::store(uint8_t* to, Type type, Repeat cols, Repeat rows) {
  with_element_type(type, [&]<typename Element>(Element) {
    const auto* values = as<LaneValue<Element>>().data();
    if (cols.stride == sizeof(Element)) return kernels().store(to, {type, cols.count, rows, cols.count}, values);
    for_each_element(cols, rows,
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
  const Type from = std::exchange(lane_, lane);
  if (from == Type::I32 && lane == Type::F32) return kernels().to_f32(i32_.data(), f32_.data(), size_);
  if (from == Type::F32 && lane == Type::I32) return kernels().to_i32(f32_.data(), i32_.data(), size_);
  with_lane_type(from, [&]<typename From>(From) {
    with_lane_type(lane, [&]<typename To>(To) {
      std::transform(data<From>(), data<From>() + size_, storage<To>(*this).data(), convert_value<To, From>);
    });
  });
}

}  // namespace npu::pulse
