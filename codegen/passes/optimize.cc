#include "codegen/passes/optimize.h"

#include <algorithm>

#include "codegen/ir/verify.h"
#include "support/base/diagnostic.h"

namespace npu {
namespace {

struct Pass {
  std::string_view name;
  void (*run)(ir::Graph&);
  bool fuses = false;
};

constexpr Pass kPasses[] = {
    // A dead reader or a copy in between would keep two operators from fusing.
    {"remove_dead", passes::remove_dead},   {"fold_reshapes", passes::fold_reshapes},
    {"fuse_maps", passes::fuse_maps, true}, {"simplify", passes::simplify},
    {"remove_dead", passes::remove_dead},
};

}  // namespace

ir::Graph optimize(ir::Graph graph, const PassOptions& options) {
  for (const Pass& pass : kPasses) {
    if (pass.fuses && !options.fuses) continue;
    pass.run(graph);
    if (options.after_each != nullptr) options.after_each(pass.name, graph);
  }
  with_context("this is a bug in the optimiser, please report it", [&] { ir::verify(graph); });
  return graph;
}

std::vector<std::string_view> pass_names() {
  std::vector<std::string_view> names;
  for (const Pass& pass : kPasses) {
    if (std::ranges::count(names, pass.name) == 0) names.push_back(pass.name);
  }
  return names;
}

}  // namespace npu
