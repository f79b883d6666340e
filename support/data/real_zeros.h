// What a variable holds before anything is stored in it.
#pragma once

#include "support/data/tensor_type.h"

namespace npu {

inline Bytes real_zeros(const TensorType& type, const std::optional<Quantization>& quantization) {
  Bytes bytes(type.bytes());
  if (!quantization || is_float(type.element)) return bytes;
  for (int64_t i = 0, count = element_count(type.shape); i < count; ++i)
    store_element(type.element, bytes.data(), i, quantization->zero_point);
  return bytes;
}

}  // namespace npu
