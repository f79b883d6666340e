#include "runtime/host/highway/temporary_folder.h"

#include <cerrno>
#include <cstring>

#include <fcntl.h>
#include <llvm/ADT/SmallString.h>
#include <llvm/Support/FileSystem.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include "support/base/diagnostic.h"

namespace npu::runtime {

TemporaryFolder::TemporaryFolder() {
  llvm::SmallString<128> path;
  if (const std::error_code error = llvm::sys::fs::createUniqueDirectory("npu-highway", path)) {
    fail("cannot make a temporary folder for the C++ compiler: {}", error.message());
  }
  path_ = path.str();
  if (const int error = start_janitor()) {
    rmdir(path_.c_str());
    fail("cannot start a process to tidy up after the C++ compiler: {}", std::strerror(error));
  }
}

TemporaryFolder::~TemporaryFolder() {
  close(pipe_);
  waitpid(janitor_, nullptr, 0);
}

int TemporaryFolder::start_janitor() {
  int ends[2];
  if (pipe2(ends, O_CLOEXEC) != 0) return errno;
  pipe_ = ends[1];

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, ends[0], STDIN_FILENO);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);  // Out of reach of a signal to this process's group.
  const char* const words[] = {"sh", "-c", R"(read -r line; command -p rm -rf -- "$0")", path_.c_str(), nullptr};
  const int error = posix_spawn(&janitor_, "/bin/sh", &actions, &attributes, const_cast<char* const*>(words), nullptr);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);

  close(ends[0]);
  if (error != 0) close(pipe_);
  return error;
}

}  // namespace npu::runtime
