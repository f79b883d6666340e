// The values that a vector engine is working on: a few hundred at a time, all in one of the three lanes. That is
// enough to hide the cost of choosing each step, and few enough to stay in the host's first cache between steps.
#pragma once

#include <array>
#include <span>

#include "emu/kernels/kernels.h"
#include "emu/kernels/layout.h"

namespace npu::emu {

class Lanes {
 public:
  static constexpr int64_t kCapacity = 512;

  ElementType lane() const { return lane_; }
  int64_t size() const { return size_; }

  // Takes elements, end to end, in the lane of their type.
  void load(const uint8_t* from, ElementType type, const Layout& layout);

  // Takes `count` of one i32 or f32.
  void fill(int32_t bits, ElementType type, int64_t count);

  // Replaces each value with that entry of a table.
  void look_up(const uint8_t* table, ElementType type, int64_t entries);

  // Takes the first `count` of another's values.
  void assign(const Lanes& other, int64_t count);

  void convert(ElementType lane);

  // Converts them first, if they are in another lane.
  template <typename Value>
  auto as() {
    if (lane_ != kLaneOf<Value>) convert(kLaneOf<Value>);
    return std::span(storage<Value>(*this).data(), size_);
  }

  const uint8_t* bytes() const;

  // They must be in this lane already.
  template <typename Value>
  const auto* data() const {
    return storage<Value>(*this).data();
  }

 private:
  template <typename Value>
  static auto& storage(auto& self) {
    if constexpr (kLaneOf<Value> == ElementType::I32) return self.i32_;
    if constexpr (kLaneOf<Value> == ElementType::I64) return self.i64_;
    if constexpr (kLaneOf<Value> == ElementType::F32) return self.f32_;
  }

  static constexpr int64_t kPadded = kCapacity + kVectorLanes;

  alignas(64) std::array<I32, kPadded> i32_;
  std::array<I64, kPadded> i64_;
  std::array<float, kPadded> f32_;
  ElementType lane_ = ElementType::I32;
  int64_t size_ = 0;
};

// An instruction's record lists a lane for which it was given no function.
[[noreturn]] void report_missing_function(ElementType lane);

// x[i] = function(x[i], operands[i]...), in the lane of the function's result. The operands must be in that lane.
template <typename Function, typename... Operands>
void transform(const Function& function, Lanes& x, const Operands&... operands) {
  using Value = decltype(function(0, (static_cast<void>(operands), 0)...));
  const std::span values = x.as<Value>();
  for (size_t i = 0; i < values.size(); ++i) values[i] = function(values[i], operands.template data<Value>()[i]...);
}

// The same, but gives false and does nothing unless the function works in `lane`.
bool try_transform(ElementType lane, const auto& function, Lanes& x, const auto&... operands) {
  const bool suits = lane == kLaneOf<decltype(function(0, (static_cast<void>(operands), 0)...))>;
  if (suits) transform(function, x, operands...);
  return suits;
}

// The same, with whichever of the functions works in the lane of the operands, or with none, in that of `x`.
template <auto... kFunctions, typename... Operands>
void apply(Lanes& x, const Operands&... operands) {
  const ElementType lane = std::array{x.lane(), operands.lane()...}.back();
  if (!(try_transform(lane, [](auto... values) { return kFunctions(values...); }, x, operands...) || ...))
    report_missing_function(lane);
}

}  // namespace npu::emu
