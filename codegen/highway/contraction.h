// Writes the steps of the two cores that multiply. A contraction's weights are packed here, and a product's at run
// time.
#pragma once

#include <map>
#include <vector>

#include "codegen/highway/layer.h"

namespace npu::highway {

// An unrolled recurrent network has the same few layers many times. The key lists all that a layer depends on.
using LayerCache = std::map<std::vector<int64_t>, Layer>;

void write_core(Builder& builder, const ir::Operator& op, const ir::Contraction& core, LayerCache& layers);
void write_core(Builder& builder, const ir::Operator& op, const ir::Product& core);

}  // namespace npu::highway
