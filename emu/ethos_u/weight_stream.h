// Expands Ethos-U's compressed weights.
#pragma once

#include <vector>

#include "support/base/bytes.h"

namespace npu::ethos_u {

// The weights in the order in which the NPU takes them, each from -255 to 255. A stream that breaks the format, or
// holds more than `limit` of them, is an `Error`.
std::vector<int16_t> expand_weights(ByteSpan stream, int64_t limit);

}  // namespace npu::ethos_u
