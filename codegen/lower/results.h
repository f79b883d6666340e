// Models may give back an input, a constant, or one tensor twice. In the IR, each result has an operator of its own.
#pragma once

#include "codegen/ir/graph.h"

namespace npu::lower {

// Copies the outputs and next states that need it. A copy has its original's name.
void give_each_result_a_maker(ir::Graph& graph);

// Real zero in each element: the zero point, if the tensor is quantized.
std::shared_ptr<const Bytes> zeros_for(const ir::Tensor& tensor);

}  // namespace npu::lower
