// For a mode of a tool that takes only a few of its options. The others must not be ignored in silence.
#pragma once

#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/CommandLine.h>

#include "support/base/tool.h"

namespace npu {

inline void allow_only_options(std::initializer_list<llvm::StringRef> allowed, std::string_view mode) {
  for (const auto& [name, option] : llvm::cl::getRegisteredOptions()) {
    if (option->getNumOccurrences() > 0 && !llvm::is_contained(allowed, name))
      throw UsageError(format("--{} does not go with {}", name.str(), mode));
  }
}

}  // namespace npu
