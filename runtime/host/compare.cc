#include "runtime/host/compare.h"

#include <cmath>

#include "support/base/diagnostic.h"
#include "support/base/text.h"

namespace npu::runtime {
namespace {

std::string locate(const Port& port, int64_t index) {
  return format("'{}'{} of sample {}", one_line(port.name), npu::to_string(position_of(index, port.type.shape)),
                index / element_count(port.type.shape));
}

void compare_arrays(const Port& port, const Bytes& got, const Bytes& expected, double tolerance, Mismatch& mismatch) {
  ensure(got.size() == expected.size());
  mismatch.total += std::ssize(got) / byte_size(port.type.element);
  if (got == expected) return;
  const ElementType type = port.type.element;
  const int64_t size = byte_size(type);
  for (int64_t i = 0; i < std::ssize(got) / size; ++i) {
    const Number value(type, got, i);
    const Number wanted(type, expected, i);
    if (value.is_within(tolerance, wanted)) continue;
    mismatch.largest = std::fmax(mismatch.largest, value.distance_to(wanted));
    if (mismatch.first.empty())
      mismatch.first = format("{} is {}, not {}", locate(port, i), value.spell(), wanted.spell());
    ++mismatch.differing;
  }
}

}  // namespace

Number::Number(ElementType type, ByteSpan elements, int64_t index)
    : is_float_(is_float(type)),
      value_(is_float_ ? load_float(type, elements.data(), index)
                       : static_cast<long double>(load_element(type, elements.data(), index))) {}

bool Number::is_within(double tolerance, const Number& other) const {
  return value_ == other.value_ || distance_to(other) <= tolerance || (std::isnan(value_) && std::isnan(other.value_));
}

double Number::distance_to(const Number& other) const { return static_cast<double>(std::abs(value_ - other.value_)); }

std::string Number::spell() const {
  return is_float_ ? format("{}", static_cast<float>(value_)) : format("{}", static_cast<int64_t>(value_));
}

Shape position_of(int64_t index, const Shape& shape) {
  Shape position(shape.size());
  for (size_t axis = shape.size(); axis-- > 0; index /= shape[axis]) position[axis] = index % shape[axis];
  return position;
}

std::string to_string(const Mismatch& mismatch) {
  return format("{} of {} elements differ; {}", mismatch.differing, mismatch.total, mismatch.first);
}

std::optional<Mismatch> compare(std::span<const Port> ports, const Batch& got, const Batch& expected,
                                double tolerance) {
  Mismatch mismatch;
  for (size_t i = 0; i < ports.size(); ++i) {
    compare_arrays(ports[i], got.arrays[i].data, expected.arrays[i].data, tolerance, mismatch);
  }
  return mismatch.differing > 0 ? std::optional(mismatch) : std::nullopt;
}

}  // namespace npu::runtime
