#include "codegen/ir/value.h"

#include <algorithm>

namespace npu::ir {

Value load_value(ElementType type, const uint8_t* data, int64_t index) {
  return is_float(type) ? from_float(load_float(type, data, index)) : load_element(type, data, index);
}

void store_value(ElementType type, uint8_t* data, int64_t index, Value value) {
  if (is_float(type)) {
    store_float(type, data, index, to_float(value));
  } else {
    const Interval range = value_range(type);
    store_element(type, data, index, std::clamp(value, range.min, range.max));
  }
}

}  // namespace npu::ir
