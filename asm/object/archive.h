// Lists the members of an archive that `ar` made: GNU's, BSD's or a thin one. LLVM's reader would bring the rest of
// LLVM into the linker, whose start-up would then take longer than most links.
#pragma once

#include <string>
#include <vector>

#include <llvm/ADT/STLFunctionalExtras.h>

#include "support/base/bytes.h"

namespace npu::object {

struct ArchiveMember {
  std::string_view name;
  ByteSpan contents;
};

using ReadFile = llvm::function_ref<ByteSpan(const std::string& path)>;

bool is_archive(ByteSpan bytes);

// The archive's index of symbols is left out, and need not be there. `read_file` reads a thin archive's members.
std::vector<ArchiveMember> read_archive(ByteSpan bytes, const std::string& path, ReadFile read_file);

}  // namespace npu::object
