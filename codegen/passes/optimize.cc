#include "codegen/passes/optimize.h"

#include <algorithm>

#include "codegen/ir/kernels.h"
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
    {"remove_dead", passes::remove_dead},
    {"fold_reshapes", passes::fold_reshapes},
    // Whole chains are weighed against the moves around them, and not their wide steps one by one.
    {"fuse_maps", passes::fuse_maps, true},
    {"simplify", passes::simplify},
    // Before its shuffles are composed with their padding, and are no longer plain to see.
    {"dilate_convolutions", passes::dilate_convolutions},
    {"compose_moves", passes::compose_moves},
    {"fold_reshapes", passes::fold_reshapes},
    {"move_maps", passes::move_maps},
    {"compose_moves", passes::compose_moves},
    {"fold_reshapes", passes::fold_reshapes},
    {"fold_padding", passes::fold_padding},
    {"fold_transposes", passes::fold_transposes},
    // Where moves have gone, more operators are next to each other.
    {"fuse_maps", passes::fuse_maps, true},
    {"simplify", passes::simplify},
    {"tabulate", passes::tabulate},
    {"merge_identical", passes::merge_identical},
    {"remove_dead", passes::remove_dead},
};

std::vector<Pass> chosen_passes(const PassOptions& options) {
  std::vector<Pass> chosen;
  for (const Pass& pass : kPasses) {
    if ((options.fuses || !pass.fuses) && chosen.size() < options.most_passes) chosen.push_back(pass);
  }
  return chosen;
}

}  // namespace

ir::Graph optimize(ir::Graph graph, const PassOptions& options) {
  const ir::OwnPorts own_ports = ir::cut_at_kernels(graph);
  for (const Pass& pass : chosen_passes(options)) {
    pass.run(graph);
    if (options.after_each != nullptr) options.after_each(pass.name, graph);
  }
  ir::join_at_kernels(graph, own_ports);
  with_context("this is a bug in the optimiser, please report it", [&] { ir::verify(graph); });
  return graph;
}

std::vector<std::string_view> pass_sequence(const PassOptions& options) {
  std::vector<std::string_view> names;
  for (const Pass& pass : chosen_passes(options)) names.push_back(pass.name);
  return names;
}

std::vector<std::string_view> pass_names() {
  std::vector<std::string_view> names;
  for (const Pass& pass : kPasses) {
    if (std::ranges::count(names, pass.name) == 0) names.push_back(pass.name);
  }
  return names;
}

}  // namespace npu
