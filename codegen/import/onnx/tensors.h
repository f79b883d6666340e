// Reads ONNX's element types and constant tensors.
//
// A bool is a u8 that is 0 or 1. Constants of other floats than f32 are converted, and sparse ones are filled in.
#pragma once

#include "codegen/import/onnx/external_data.h"
#include "support/data/tensor_type.h"

namespace npu::onnx {

namespace proto {
class SparseTensor;
}

constexpr int64_t kBoolType = 9;

// By ONNX's number for a type. There is none for what a tensor cannot be at run time.
std::optional<ElementType> find_type(int64_t number);
ElementType supported_type(int64_t number);  // Or `Unsupported`.
std::string type_name(int64_t number);       // "FLOAT16".

// The array may have an empty dimension.
Array read_tensor(const proto::Tensor& tensor, ExternalData& files);
Array read_tensor(const proto::SparseTensor& tensor, ExternalData& files);

}  // namespace npu::onnx
