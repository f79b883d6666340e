// The elements of a TFLite constant, expanded to a dense array of a type that the IR has.
#pragma once

#include "support/data/tensor_type.h"
#include "support/tflite/container.h"

namespace npu::tflite {

// `type` is the dense one: f32 for floats of 16 bits, and i8 for integers of 4. What a sparse tensor leaves out is 0.
Bytes expand_contents(const schema::Tensor& tensor, ByteSpan stored, const TensorType& type);

}  // namespace npu::tflite
