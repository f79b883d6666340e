// Makes senseless models that are still well-formed files. Most changes to a FlatBuffer's bytes only break its offsets.
#pragma once

#include "support/base/random.h"
#include "support/tflite/container.h"

namespace npu::tflite {

Bytes serialize(const schema::ModelT& model);

// Changes a few of the model's indices, types, extents, scales or constants. A damaged file is an `Error`.
Bytes mutate(ByteSpan file, Random& random);

}  // namespace npu::tflite
