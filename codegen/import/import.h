// Reads a model file into the IR.
#pragma once

#include <string>

#include "codegen/import/options.h"
#include "codegen/ir/graph.h"

namespace npu {

// The graph is verified, and not yet optimised. A file that is damaged or makes no sense is an `Error`; so is a model
// with operators that are not supported, and that error lists them all.
ir::Graph import_model(const std::string& path, const ImportOptions& options = {});

// The same for a file's bytes. `path` names them in errors.
ir::Graph parse_model(ByteSpan bytes, const std::string& path, const ImportOptions& options = {});

}  // namespace npu
