// A file that is written piece by piece, and yet whole or not at all: the pieces go to a temporary file beside it,
// which takes its place at the end. "-" is standard output; it, pipes and devices are written directly.
#pragma once

#include <memory>
#include <string>

#include "support/base/bytes.h"

namespace npu {

class OutputFile {
 public:
  // `size` is what the pieces will come to.
  OutputFile(std::string path, size_t size);
  OutputFile(OutputFile&&) noexcept;
  ~OutputFile();  // Before `commit`, it leaves the file as it was.

  void append(ByteSpan piece);
  void flush();  // A full disk shows here at the latest.
  void commit();

 private:
  struct Stream;

  void check(std::error_code error) const;

  std::string path_;
  std::unique_ptr<Stream> stream_;
};

}  // namespace npu
