// Spells commands that a user may paste into a shell.
#pragma once

#include <algorithm>
#include <string>

#include <llvm/ADT/StringExtras.h>

#include "support/base/format.h"
#include "support/base/text.h"

namespace npu {

inline std::string shell_word(const std::string& text) {
  const auto is_plain = [](char c) { return llvm::isAlnum(c) || llvm::StringRef("_./:,+-").contains(c); };
  if (!text.empty() && std::ranges::all_of(text, is_plain)) return text;
  return format("'{}'", join(llvm::split(text, '\''), "'\\''"));
}

}  // namespace npu
