#include "support/tflite/container.h"

#include <algorithm>

#include <llvm/ADT/StringSet.h>

namespace npu::tflite {
namespace {

// Tensors can share their name's bytes, so a small file could hold more of them than memory does.
constexpr size_t kMaxNameBytes = size_t{1} << 26;

}  // namespace

bool is_model(ByteSpan file) { return file.size() >= 8 && schema::ModelBufferHasIdentifier(file.data()); }

const schema::Model& verified_model(ByteSpan file) {
  if (!is_model(file)) fail("this is not a TFLite model");
  flatbuffers::Verifier verifier(file.data(), std::min<size_t>(file.size(), FLATBUFFERS_MAX_BUFFER_SIZE - 1));
  if (!schema::VerifyModelBuffer(verifier)) fail("the TFLite model is truncated or damaged");
  return *schema::GetModel(file.data());
}

schema::BuiltinOperator builtin(const schema::OperatorCode& code) {
  return std::max(code.code(), static_cast<schema::BuiltinOperator>(code.short_code()));
}

Shape to_shape(const flatbuffers::Vector<int32_t>* extents) {
  if (extents == nullptr) return {};
  if (extents->size() > kMaxRank) fail("a shape has {} dimensions, and the limit is {}", extents->size(), kMaxRank);
  return {extents->begin(), extents->end()};
}

std::optional<ElementType> to_element_type(schema::TensorType type) {
  switch (type) {
    case schema::TensorType::INT8:
      return ElementType::I8;
    case schema::TensorType::BOOL:
    case schema::TensorType::UINT8:
      return ElementType::U8;
    case schema::TensorType::INT16:
      return ElementType::I16;
    case schema::TensorType::INT32:
      return ElementType::I32;
    case schema::TensorType::INT64:
      return ElementType::I64;
    case schema::TensorType::FLOAT32:
      return ElementType::F32;
    default:
      return std::nullopt;
  }
}

std::string type_name(schema::TensorType type) {
  const std::string_view name = schema::EnumNameTensorType(type);
  return name.empty() ? format("type {}", static_cast<int>(type)) : std::string(name);
}

std::vector<std::string> unique_names(const schema::SubGraph& subgraph) {
  const auto count = static_cast<int32_t>(flatbuffers::VectorLength(subgraph.tensors()));
  std::vector<std::string> names(count);
  llvm::StringSet<> taken;
  size_t bytes = 0;
  const auto give_name = [&](int32_t index) {
    std::string name = flatbuffers::GetString(element(subgraph.tensors(), index, "tensor")->name());
    if (!names[index].empty()) return;
    if (name.empty()) name = format("tensor {}", index);
    while (!taken.insert(name).second) append(name, "#{}", index);
    bytes += name.size();
    if (bytes > kMaxNameBytes) fail("the names of the tensors are over the limit of {} MiB", kMaxNameBytes >> 20);
    names[index] = std::move(name);
  };
  // Inputs and outputs have the first claim on a name.
  std::ranges::for_each(to_vector(subgraph.inputs()), give_name);
  std::ranges::for_each(to_vector(subgraph.outputs()), give_name);
  for (int32_t index = 0; index < count; ++index) give_name(index);
  return names;
}

std::string kind_of(const schema::OperatorCode& code) {
  if (builtin(code) == schema::BuiltinOperator::CUSTOM) {
    return format("the custom operator '{}'", flatbuffers::GetString(code.custom_code()));
  }
  const std::string_view name = schema::EnumNameBuiltinOperator(builtin(code));
  return name.empty() ? format("operator code {}", static_cast<int>(builtin(code))) : std::string(name);
}

ByteSpan stored_bytes(ByteSpan file, const schema::Model& model, uint32_t index, std::string_view name) {
  const schema::Buffer& buffer = *element(model.buffers(), index, "buffer");
  if (buffer.offset() <= 1) return buffer.data() ? ByteSpan(buffer.data()->data(), buffer.data()->size()) : ByteSpan();
  if (buffer.offset() > file.size() || buffer.size() > file.size() - buffer.offset()) {
    fail("the contents of '{}' lie past the end of the file, which may be truncated", name);
  }
  return file.subspan(buffer.offset(), buffer.size());
}

}  // namespace npu::tflite
