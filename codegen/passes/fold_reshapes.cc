#include <numeric>

#include "codegen/passes/optimize.h"
#include "codegen/passes/rewriter.h"

namespace npu::passes {

void fold_reshapes(ir::Graph& graph) {
  std::vector<ir::TensorId> original(graph.tensors.size());
  std::iota(original.begin(), original.end(), 0);
  for (ir::Operator& op : graph.operators) {
    for (ir::View* view : op.reads()) view->tensor = original[view->tensor];
    original[op.output] = copied_tensor(graph, op).value_or(op.output);
  }
  // A copy that is one of the graph's outputs must still be made.
  const std::vector<int> reads = graph.count_reads();
  std::erase_if(graph.operators,
                [&](const ir::Operator& op) { return original[op.output] != op.output && reads[op.output] == 0; });
}

}  // namespace npu::passes
