// Finds where two runs' outputs differ.
#pragma once

#include <optional>
#include <span>
#include <string>

#include "support/data/batch.h"

namespace npu::runtime {

// One element of a tensor of any type.
class Number {
 public:
  Number(ElementType type, ByteSpan elements, int64_t index);

  // Two NaNs are equal, and so are the two zeros.
  bool is_within(double tolerance, const Number& other) const;
  double distance_to(const Number& other) const;
  std::string spell() const;

 private:
  bool is_float_;
  long double value_;  // It holds any element exactly.
};

// The coordinates of an element, from its place in row-major order.
Shape position_of(int64_t index, const Shape& shape);

struct Mismatch {
  int64_t differing = 0;
  int64_t total = 0;
  double largest = 0;
  std::string first;  // "'logits'[0, 3] of sample 2 is -5, not 7".
};

std::string to_string(const Mismatch& mismatch);

// Nothing if no element is further than `tolerance` from the one expected. Both batches are of `ports`, with as many
// samples.
std::optional<Mismatch> compare(std::span<const Port> ports, const Batch& got, const Batch& expected,
                                double tolerance = 0);

}  // namespace npu::runtime
