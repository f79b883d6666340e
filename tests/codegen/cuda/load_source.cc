#include "tests/codegen/cuda/load_source.h"

#include <dlfcn.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/FileUtilities.h>
#include <llvm/Support/Program.h>

#include "support/base/file.h"
#include "tests/harness/testing.h"

namespace npu::testing {
namespace {

std::string temporary_file(const char* extension) {
  llvm::SmallString<128> path;
  REQUIRE(!llvm::sys::fs::createTemporaryFile("npu-cuda-test", extension, path));
  return std::string(path);
}

}  // namespace

SharedLibrary::SharedLibrary(const std::string& source, const char* extension, std::vector<std::string> command) {
  const std::string source_path = temporary_file(extension);
  const std::string library_path = temporary_file("so");
  const llvm::FileRemover remove_source(source_path);
  const llvm::FileRemover remove_library(library_path);
  write_file(source_path, source);

  command.insert(command.end(), {"-std=c++20", "-shared", source_path, "-o", library_path});
  const std::vector<llvm::StringRef> arguments(command.begin(), command.end());
  REQUIRE(llvm::sys::ExecuteAndWait(command.front(), arguments) == 0);
  handle_ = dlopen(library_path.c_str(), RTLD_NOW);
  REQUIRE_MESSAGE(handle_ != nullptr, std::string(dlerror()));
}

void* SharedLibrary::address_of(const char* symbol) const {
  void* address = dlsym(handle_, symbol);
  REQUIRE(address != nullptr);
  return address;
}

}  // namespace npu::testing
