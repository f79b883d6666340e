// A private folder that goes away with this object, or with this process, however that ends. No handler can catch
// every signal, so a janitor does the removing: a process of its own, which waits for a pipe from this one to close.
#pragma once

#include <string>

#include <sys/types.h>

namespace npu::runtime {

class TemporaryFolder {
 public:
  TemporaryFolder();
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder();

  const std::string& path() const { return path_; }

 private:
  int start_janitor();  // Returns an error number, or 0.

  std::string path_;
  int pipe_ = -1;
  pid_t janitor_ = 0;
};

}  // namespace npu::runtime
