// Element types and static shapes. Tensors are dense and row-major everywhere.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "support/base/bytes.h"

namespace npu {

// Objects and executables store these numbers, so new types go at the end.
enum class ElementType : uint8_t { I8, U8, I16, I32, I64, F32, BF16 };

std::string_view name(ElementType type);  // "i8", "f32".
std::optional<ElementType> find_element_type(std::string_view spelling);
int64_t byte_size(ElementType type);
constexpr bool is_float(ElementType type) { return type == ElementType::F32 || type == ElementType::BF16; }

// The whole numbers from `min` to `max`, both included.
struct Interval {
  int64_t min = 0;
  int64_t max = 0;

  bool contains(int64_t value) const { return min <= value && value <= max; }
  bool contains(const Interval& other) const { return min <= other.min && other.max <= max; }
  bool operator==(const Interval&) const = default;
};

// These three take integer types only. `store_element` keeps the low bits.
Interval value_range(ElementType type);
int64_t load_element(ElementType type, const uint8_t* data, int64_t index);
void store_element(ElementType type, uint8_t* data, int64_t index, int64_t value);

// These two take float types only. `store_float` rounds to nearest.
float load_float(ElementType type, const uint8_t* data, int64_t index);
void store_float(ElementType type, uint8_t* data, int64_t index, float value);

using Shape = std::vector<int64_t>;

constexpr size_t kMaxRank = 8;
constexpr int64_t kMaxTensorBytes = int64_t{1} << 30;

// Saturates at INT64_MAX, as `TensorType::bytes` does, so either can be compared with a limit before it is trusted.
int64_t element_count(const Shape& shape);
std::string to_string(const Shape& shape);  // "[1, 32, 32, 3]".

struct TensorType {
  ElementType element = ElementType::I8;
  Shape shape;

  int64_t bytes() const;
  bool operator==(const TensorType&) const = default;
};

std::string to_string(const TensorType& type);  // "i8[1, 32, 32, 3]".

struct Array {
  TensorType type;
  Bytes data;

  bool operator==(const Array&) const = default;
};

// real = scale * (stored - zero_point)
struct Quantization {
  float scale = 1;
  int32_t zero_point = 0;

  bool operator==(const Quantization&) const = default;
};

// One input or output of a model or a program, as its user sees it.
struct Port {
  std::string name;
  TensorType type;
  std::optional<Quantization> quantization;
  Bytes required;  // Unless empty, what each sample must hold: an input that gives a shape is compiled in.

  bool operator==(const Port&) const = default;
};

}  // namespace npu
