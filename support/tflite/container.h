// Opens a TFLite file, for the importer and for the tools that only want a program out of it.
//
// FlatBuffers' verifier proves only that offsets stay inside the file. Every index and size is still the file's own
// claim, and is checked where it is first used.
#pragma once

#include <cstring>
#include <string_view>
#include <vector>

#include "support/base/bytes.h"
#include "support/base/diagnostic.h"
#include "support/data/tensor_type.h"
#include "support/tflite/schema_generated.h"

namespace npu::tflite {

// FlatBuffers gives a null pointer for a list that the file leaves out. These two take that as an empty one.
template <typename T>
  requires std::is_arithmetic_v<T>
std::vector<T> to_vector(const flatbuffers::Vector<T>* list) {
  std::vector<T> items(flatbuffers::VectorLength(list));
  // The verifier aligns a list to four bytes only, which is too little to load a long in place.
  if (!items.empty()) std::memcpy(items.data(), list->Data(), items.size() * sizeof(T));
  return items;
}

template <typename T>
auto element(const flatbuffers::Vector<T>* list, int64_t index, std::string_view what) {
  if (index < 0 || index >= static_cast<int64_t>(flatbuffers::VectorLength(list)))
    fail("there is no {} {}", what, index);
  return list->Get(index);
}

// Whether the file says that it is a model.
bool is_model(ByteSpan file);

const schema::Model& verified_model(ByteSpan file);

schema::BuiltinOperator builtin(const schema::OperatorCode& code);

// "TOPK_V2", or "the custom operator 'Detect'".
std::string kind_of(const schema::OperatorCode& code);

Shape to_shape(const flatbuffers::Vector<int32_t>* extents);
std::optional<ElementType> to_element_type(schema::TensorType type);
std::string type_name(schema::TensorType type);

// One for each tensor, and no two alike.
std::vector<std::string> unique_names(const schema::SubGraph& subgraph);

// A buffer's contents, which only that of a constant has. `name` stands for it in errors.
ByteSpan stored_bytes(ByteSpan file, const schema::Model& model, uint32_t index, std::string_view name);

}  // namespace npu::tflite
