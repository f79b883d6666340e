// A queue that never holds more than an engine's does, and so allocates only once. Its slots are used again and again:
// whoever adds an item sets all of it.
#pragma once

#include <bit>
#include <vector>

namespace npu::emu {

template <typename T>
class Queue {
 public:
  explicit Queue(size_t capacity, const T& blank = {})
      : slots_(std::bit_ceil(capacity), blank), last_slot_(slots_.size() - 1) {}

  size_t size() const { return size_; }

  // The oldest is at 0.
  T& operator[](size_t index) { return slots_[(first_ + index) & last_slot_]; }
  const T& operator[](size_t index) const { return slots_[(first_ + index) & last_slot_]; }

  T& add() { return (*this)[size_++]; }

  void remove_oldest() {
    ++first_;
    --size_;
  }

 private:
  std::vector<T> slots_;
  size_t last_slot_;
  size_t first_ = 0;
  size_t size_ = 0;
};

}  // namespace npu::emu
