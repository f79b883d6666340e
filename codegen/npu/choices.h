// Hands a user's choices to the layers that they name, and refuses those that make no sense there.
#pragma once

#include "codegen/npu/layer.h"
#include "codegen/npu/options.h"

namespace npu::backend {

// Fails unless each name in `options` is that of a layer of `graph`.
void check_layer_names(const Options& options, const ir::Graph& graph);

// `layer` was made from `op`.
void apply_choices(const Options& options, const isa::Isa& isa, const ir::Operator& op, Layer& layer);

}  // namespace npu::backend
