#include "codegen/highway/picks.h"

#include <algorithm>

#include <llvm/ADT/STLExtras.h>

#include "codegen/highway/sides.h"

namespace npu::highway {
namespace {

// A fault in the gather will show in the map's results, so the map must stand for the same operators of the model.
bool takes_blame(const ir::Operator& map, const ir::Operator& gather) {
  return std::ranges::all_of(gather.sources, [&](const auto& name) { return llvm::is_contained(map.sources, name); });
}

}  // namespace

SkippedGathers find_skipped_gathers(const ir::Graph& graph, std::span<const Shares> groups) {
  const std::vector<int> reads = graph.count_reads();
  std::map<ir::TensorId, const ir::Operator*> gathers;
  SkippedGathers skipped;
  for (int64_t step = 0; step < std::ssize(graph.operators); ++step) {
    const ir::Operator& op = graph.operators[step];
    if (std::holds_alternative<ir::Gather>(op.core) && reads[op.output] == 1) gathers[op.output] = &op;
    if (!std::holds_alternative<ir::Map>(op.core) || steps_together(groups, step) != Interval{step, step}) continue;
    for (const ir::View& side : op.sides) {
      const auto found = gathers.find(side.tensor);
      if (found == gathers.end()) continue;
      const ir::Operator& gather = *found->second;
      if (takes_blame(op, gather) && reads_by_rows(graph, op, side, gather.shape[2])) {
        skipped[side.tensor] = {std::get<ir::Gather>(gather.core), step};
      }
    }
  }
  return skipped;
}

}  // namespace npu::highway
