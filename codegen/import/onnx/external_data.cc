#include "codegen/import/onnx/external_data.h"

#include <algorithm>

#include <llvm/ADT/StringRef.h>

#include "codegen/import/onnx/schema.pb.h"
#include "support/base/beside.h"
#include "support/base/diagnostic.h"

namespace npu::onnx {
namespace {

std::optional<std::string> property(const proto::Tensor& tensor, std::string_view key) {
  const auto found = std::ranges::find(tensor.external(), key, &proto::Tensor::Property::key);
  return found == tensor.external().end() ? std::nullopt : std::optional(found->value());
}

int64_t count_property(const proto::Tensor& tensor, std::string_view key, int64_t otherwise) {
  const std::optional<std::string> text = property(tensor, key);
  int64_t count = otherwise;
  if (text && (llvm::StringRef(*text).getAsInteger(10, count) || count < 0)) {
    fail("the {} of its external data is '{}', which is no number of bytes", key, *text);
  }
  return count;
}

}  // namespace

ByteSpan ExternalData::read(const proto::Tensor& tensor, int64_t size) {
  const std::string location = property(tensor, "location").value_or("");
  const int64_t offset = count_property(tensor, "offset", 0);
  const int64_t length = count_property(tensor, "length", size);
  if (length != size) fail("its external data is {} bytes long, but its shape needs {}", length, size);
  const ByteSpan file = open(location);
  if (offset > std::ssize(file) - size) {
    fail("it needs {} bytes at offset {} of '{}', which has only {}", size, offset, location, file.size());
  }
  return file.subspan(offset, size);
}

std::vector<std::string> ExternalData::paths() const {
  std::vector<std::string> paths;
  paths.reserve(files_.size());
  for (const auto& [path, contents] : files_) paths.push_back(path);
  return paths;
}

ByteSpan ExternalData::open(const std::string& location) {
  const std::string path = with_context("its external data", [&] { return file_beside(model_path_, location); });
  if (files_.contains(path)) return files_.at(path).bytes();
  const ByteSpan contents = files_.emplace(path, read_file(path)).first->second.bytes();
  bytes_ += std::ssize(contents);
  return contents;
}

}  // namespace npu::onnx
