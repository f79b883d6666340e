// Reads a model file into the IR.
#pragma once

#include <string>

#include "codegen/import/options.h"
#include "codegen/ir/graph.h"

namespace npu {

// The graph is verified, and not yet optimised. A file that is damaged or makes no sense is an `Error`; so is a model
// with operators that are not supported, and that error lists them all. The paths of other files that the model reads
// are added to `files`.
ir::Graph import_model(const std::string& path, const ImportOptions& options = {},
                       std::vector<std::string>* files = nullptr);

// The same for a file's bytes. `path` names them in errors.
ir::Graph parse_model(ByteSpan bytes, const std::string& path, const ImportOptions& options = {},
                      std::vector<std::string>* files = nullptr);

}  // namespace npu
