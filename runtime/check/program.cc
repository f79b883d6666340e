#include "runtime/check/program.h"

#include <llvm/Support/Path.h>

#include "asm/assemble/assembler.h"
#include "asm/link/linker.h"
#include "support/base/file.h"

namespace npu::runtime {

Executable read_program(const std::string& path, const RunOptions& options, Diagnostics& diagnostics) {
  const FileContents file = read_file(path);
  const std::string extension = llvm::sys::path::extension(path).lower();
  if (extension == ".o") return parse_executable(link::link_one(file.bytes(), path), path);
  if (extension != ".s") return parse_executable(file.bytes(), path);
  const assemble::Result result = assemble::assemble(
      {path, file.text()}, {.cpu = options.cpu, .debug_lines = true, .include_folders = options.npu.include_folders},
      diagnostics);
  return parse_executable(link::link_one(object::write_elf(result.object), path), path);
}

}  // namespace npu::runtime
