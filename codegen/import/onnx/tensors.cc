#include "codegen/import/onnx/tensors.h"

#include <algorithm>
#include <array>

#include "codegen/import/float16.h"
#include "codegen/import/gap.h"
#include "codegen/import/onnx/schema.pb.h"
#include "codegen/ir/verify.h"
#include "support/base/diagnostic.h"

namespace npu::onnx {
namespace {

constexpr int64_t kFloat16Type = 10;
constexpr int64_t kDoubleType = 11;
constexpr int64_t kBfloat16Type = 16;
constexpr int kExternalLocation = 1;

// No pruning leaves fewer of the weights than one in this many, and the bound keeps a small file from filling memory.
constexpr int64_t kMaxSparsity = 4096;

// How a constant of a type is read: from elements of so many bytes, to `element`.
struct Storage {
  ElementType element;
  int64_t bytes;
};

Storage storage_of(int64_t type) {
  if (type == kFloat16Type || type == kBfloat16Type) return {ElementType::F32, 2};
  if (type == kDoubleType) return {ElementType::F32, 8};
  return {supported_type(type), byte_size(supported_type(type))};
}

template <typename Dimensions>
TensorType checked_type(ElementType element, const Dimensions& dimensions) {
  TensorType type = {element, {dimensions.begin(), dimensions.end()}};
  TensorType filled = type;
  std::ranges::replace(filled.shape, 0, 1);
  ir::verify(filled);
  return type;
}

// The low `bytes` of each value, as they would lie in a file.
template <typename Field>
Bytes pack(const Field& values, int64_t bytes) {
  Bytes packed(values.size() * bytes);
  for (int i = 0; i < values.size(); ++i) std::memcpy(&packed[i * bytes], &values[i], bytes);
  return packed;
}

Bytes stored_bytes(const proto::Tensor& tensor, const Storage& storage, int64_t count, ExternalData& files) {
  if (tensor.location() == kExternalLocation || tensor.has_raw()) {
    const ByteSpan bytes =
        tensor.location() == kExternalLocation ? files.read(tensor, count * storage.bytes) : as_bytes(tensor.raw());
    return {bytes.begin(), bytes.end()};
  }
  if (tensor.type() == kDoubleType) return pack(tensor.doubles(), storage.bytes);
  if (find_type(tensor.type()) == ElementType::F32) return pack(tensor.floats(), storage.bytes);
  if (storage.element == ElementType::I64) return pack(tensor.large_values(), storage.bytes);
  return pack(tensor.small_values(), storage.bytes);
}

float load_other_float(int64_t type, const uint8_t* data, int64_t index) {
  if (type == kDoubleType) return static_cast<float>(load<double>(data + 8 * index));
  if (type == kBfloat16Type) return load_float(ElementType::BF16, data, index);
  return from_float16(load<uint16_t>(data + 2 * index));
}

}  // namespace

std::optional<ElementType> find_type(int64_t number) {
  using enum ElementType;
  constexpr std::array<std::optional<ElementType>, 10> kTypes = {{{}, F32, U8, I8, {}, I16, I32, I64, {}, U8}};
  return Interval{0, kTypes.size() - 1}.contains(number) ? kTypes[number] : std::nullopt;
}

ElementType supported_type(int64_t number) {
  if (!find_type(number)) throw Unsupported(format("with {} tensors", type_name(number)));
  return *find_type(number);
}

std::string type_name(int64_t number) {
  static constexpr auto kNames = std::to_array<std::string_view>(
      {"UNDEFINED",      "FLOAT",      "UINT8",          "INT8",       "UINT16",   "INT16",
       "INT32",          "INT64",      "STRING",         "BOOL",       "FLOAT16",  "DOUBLE",
       "UINT32",         "UINT64",     "COMPLEX64",      "COMPLEX128", "BFLOAT16", "FLOAT8E4M3FN",
       "FLOAT8E4M3FNUZ", "FLOAT8E5M2", "FLOAT8E5M2FNUZ", "UINT4",      "INT4"});
  return Interval{0, kNames.size() - 1}.contains(number) ? std::string(kNames[number]) : format("type {}", number);
}

Array read_tensor(const proto::Tensor& tensor, ExternalData& files) {
  const Storage storage = storage_of(tensor.type());
  const TensorType type = checked_type(storage.element, tensor.dimensions());
  const int64_t count = element_count(type.shape);
  Bytes bytes = stored_bytes(tensor, storage, count, files);
  if (std::ssize(bytes) != count * storage.bytes) {
    fail("it holds {} bytes, but {}{} needs {}", bytes.size(), type_name(tensor.type()), to_string(type.shape),
         count * storage.bytes);
  }
  if (tensor.type() == kBoolType) std::ranges::replace_if(bytes, std::identity(), 1);
  if (find_type(tensor.type())) return {type, std::move(bytes)};

  Bytes floats(type.bytes());
  for (int64_t i = 0; i < count; ++i) {
    store_float(ElementType::F32, floats.data(), i, load_other_float(tensor.type(), bytes.data(), i));
  }
  return {type, std::move(floats)};
}

// An index is one position among all the elements, or a row of coordinates.
Array read_tensor(const proto::SparseTensor& tensor, ExternalData& files) {
  const Array values = read_tensor(tensor.values(), files);
  const Array indices = read_tensor(tensor.indices(), files);
  const TensorType type = checked_type(values.type.element, tensor.dimensions());
  const int64_t count = element_count(values.type.shape);
  const Shape extents = indices.type.shape.size() == 1 ? Shape{element_count(type.shape)} : type.shape;
  if (indices.type.element != ElementType::I64 || element_count(indices.type.shape) != count * std::ssize(extents)) {
    fail("indices of {} do not place {} values in {}", to_string(indices.type), count, to_string(type.shape));
  }
  if (element_count(type.shape) > std::max(count, kMaxSparsity) * kMaxSparsity) {
    fail("it fills {} of {} elements, and the limit is one in {}", count, element_count(type.shape), kMaxSparsity);
  }
  Bytes dense(type.bytes());
  const int64_t size = byte_size(type.element);
  for (int64_t i = 0, next = 0; i < count; ++i) {
    int64_t position = 0;
    for (const int64_t extent : extents) {
      const int64_t index = load_element(ElementType::I64, indices.data.data(), next++);
      if (index < 0 || index >= extent) fail("index {} lies outside {} elements", index, extent);
      position = position * extent + index;
    }
    std::memcpy(&dense[position * size], &values.data[i * size], size);
  }
  return {type, std::move(dense)};
}

}  // namespace npu::onnx
