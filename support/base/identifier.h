// Names in generated C.
#pragma once

#include <string>
#include <string_view>

#include <llvm/ADT/StringExtras.h>

namespace npu {

// `name`, with an underscore for whatever an identifier cannot hold.
inline std::string c_identifier(std::string_view name) {
  std::string identifier = name.empty() || !llvm::isAlpha(name.front()) ? "model_" : "";
  for (const char letter : name) identifier += llvm::isAlnum(letter) ? letter : '_';
  return identifier;
}

}  // namespace npu
