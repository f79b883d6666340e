#include "support/base/output_file.h"

#include <optional>

#include <fcntl.h>
#include <llvm/ADT/SmallString.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/Path.h>
#include <llvm/Support/raw_ostream.h>

#include "support/base/diagnostic.h"

namespace npu {

namespace fs = llvm::sys::fs;

struct OutputFile::Stream {
  Stream() = default;
  Stream(const Stream&) = delete;
  Stream& operator=(const Stream&) = delete;

  ~Stream() {
    if (out) {
      out->flush();
      out->clear_error();
    }
    if (temporary) llvm::consumeError(temporary->discard());
  }

  std::error_code open_in_place(const std::string& path) {
    std::error_code error;
    out.emplace(path, error);
    return error;
  }

  std::error_code open_beside(const std::string& path, size_t size) {
    constexpr size_t kLargeFileBytes = 1 << 20;
    if (!fs::is_symlink_file(path) || fs::real_path(path, destination)) destination = path;
    llvm::SmallString<256> pattern = llvm::sys::path::parent_path(destination);
    llvm::sys::path::append(pattern, ".npu-%%%%%%%%.tmp");
    llvm::Expected<fs::TempFile> file = fs::TempFile::create(pattern);
    if (!file) return llvm::errorToErrorCode(file.takeError());

    // Room that is claimed at once is quicker to fill, and ext4 then has no need to flush the file as it is renamed.
    // Where that cannot be done, the writing goes on without it, or finds the same fault.
    if (size >= kLargeFileBytes) fallocate(file->FD, 0, 0, static_cast<off_t>(size));
    out.emplace(file->FD, /*shouldClose=*/false);
    temporary = std::move(*file);
    return {};
  }

  llvm::SmallString<256> destination;  // With a link followed, so that the link stays.
  std::optional<fs::TempFile> temporary;
  std::optional<llvm::raw_fd_ostream> out;
};

OutputFile::OutputFile(std::string path, size_t size) : path_(std::move(path)), stream_(std::make_unique<Stream>()) {
  fs::file_status status;
  const bool is_stream = path_ == "-" || (!fs::status(path_, status) && fs::is_other(status));
  check(is_stream ? stream_->open_in_place(path_) : stream_->open_beside(path_, size));
}

OutputFile::OutputFile(OutputFile&&) noexcept = default;
OutputFile::~OutputFile() = default;

void OutputFile::append(ByteSpan piece) {
  stream_->out.value() << as_text(piece);
  check(stream_->out->error());
}

void OutputFile::flush() {
  stream_->out.value().flush();
  check(stream_->out->error());
}

void OutputFile::commit() {
  flush();
  std::optional<fs::TempFile>& temporary = stream_->temporary;
  if (!temporary) return;
  check(fs::rename(temporary->TmpName, stream_->destination));
  llvm::consumeError(temporary->keep());
  temporary.reset();
}

void OutputFile::check(std::error_code error) const {
  if (error) fail_at(path_, "cannot write: {}", error.message());
}

}  // namespace npu
