// The options that say what to take from a model and how to optimise it, the same in every tool. A tool that calls any
// of these has them all.
#pragma once

#include <string>
#include <vector>

#include "codegen/import/options.h"
#include "codegen/passes/optimize.h"

namespace npu {

struct Model {
  ir::Graph graph;                 // As imported.
  std::vector<std::string> files;  // All that were read: they belong in depfiles, and must not be overwritten.
};

Model read_chosen_model(const std::string& path);
Model parse_chosen_model(ByteSpan bytes, const std::string& path);

ImportOptions chosen_import_options();
PassOptions chosen_pass_options();
std::vector<std::string> chosen_include_folders();

}  // namespace npu
