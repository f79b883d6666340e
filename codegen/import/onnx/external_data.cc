#include "codegen/import/onnx/external_data.h"

#include <algorithm>
#include <filesystem>

#include <llvm/ADT/StringRef.h>

#include "codegen/import/onnx/schema.pb.h"
#include "support/base/diagnostic.h"

namespace npu::onnx {
namespace {

namespace fs = std::filesystem;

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

bool lies_inside(const fs::path& file, const fs::path& folder) {
  return !folder.empty() && std::ranges::mismatch(folder, file).in1 == folder.end();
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
  for (const auto& [path, contents] : files_) paths.push_back(path);
  return paths;
}

// A download cache makes links of both the model and its data, so the folder of the model's target counts too.
ByteSpan ExternalData::open(const std::string& location) {
  const fs::path relative = fs::path(location).lexically_normal();
  if (location.empty() || location.find('\0') != std::string::npos) fail("its external data names no file");
  if (relative.is_absolute() || *relative.begin() == "..") {
    fail("its external data '{}' lies outside the model's folder", location);
  }
  const fs::path folder = fs::path(model_path_).parent_path();
  const std::string path = (folder / relative).string();
  if (files_.contains(path)) return files_.at(path).bytes();

  std::error_code error;
  const fs::path target = fs::canonical(path, error);
  if (error) fail("cannot read its external data '{}': {}", path, error.message());
  if (!lies_inside(target, fs::canonical(folder / ".", error)) &&
      !lies_inside(target, fs::canonical(model_path_, error).parent_path())) {
    fail("its external data '{}' is a link that leads outside the model's folder", location);
  }
  if (!fs::is_regular_file(target, error)) fail("its external data '{}' is not a plain file", location);
  const ByteSpan contents = files_.emplace(path, read_file(target.string())).first->second.bytes();
  bytes_ += std::ssize(contents);
  return contents;
}

}  // namespace npu::onnx
