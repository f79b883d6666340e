#include "runtime/host/compare.h"

#include <cmath>

#include "support/base/diagnostic.h"
#include "support/base/text.h"

namespace npu::runtime {
namespace {

std::string locate(const Port& port, int64_t index) {
  Shape position = port.type.shape;
  for (size_t axis = position.size(); axis-- > 0;) {
    position[axis] = index % port.type.shape[axis];
    index /= port.type.shape[axis];
  }
  return format("'{}'{} of sample {}", one_line(port.name), npu::to_string(position), index);
}

// A long double holds any element exactly.
long double load_number(ElementType type, const Bytes& bytes, int64_t index) {
  if (is_float(type)) return load_float(type, bytes.data(), index);
  return static_cast<long double>(load_element(type, bytes.data(), index));
}

bool agree(long double a, long double b, double tolerance) {
  return a == b || std::abs(a - b) <= tolerance || (std::isnan(a) && std::isnan(b));
}

std::string spell(ElementType type, long double number) {
  return is_float(type) ? format("{}", static_cast<float>(number)) : format("{}", static_cast<int64_t>(number));
}

void compare_arrays(const Port& port, const Bytes& got, const Bytes& expected, double tolerance, Mismatch& mismatch) {
  ensure(got.size() == expected.size());
  mismatch.total_bytes += std::ssize(got);
  if (got == expected) return;
  const ElementType type = port.type.element;
  const int64_t size = byte_size(type);
  for (int64_t i = 0; i < std::ssize(got) / size; ++i) {
    const long double value = load_number(type, got, i);
    const long double wanted = load_number(type, expected, i);
    if (agree(value, wanted, tolerance)) continue;
    if (mismatch.first.empty()) {
      mismatch.first = format("{} is {}, not {}", locate(port, i), spell(type, value), spell(type, wanted));
    }
    for (int64_t byte = i * size; byte < (i + 1) * size; ++byte)
      mismatch.differing_bytes += got[byte] != expected[byte];
  }
}

}  // namespace

std::string to_string(const Mismatch& mismatch) {
  return format("{} of {} bytes differ; {}", mismatch.differing_bytes, mismatch.total_bytes, mismatch.first);
}

std::optional<Mismatch> compare(std::span<const Port> ports, const Batch& got, const Batch& expected,
                                double tolerance) {
  Mismatch mismatch;
  for (size_t i = 0; i < ports.size(); ++i) {
    compare_arrays(ports[i], got.arrays[i].data, expected.arrays[i].data, tolerance, mismatch);
  }
  return mismatch.differing_bytes > 0 ? std::optional(mismatch) : std::nullopt;
}

}  // namespace npu::runtime
