#include "support/base/beside.h"

#include <algorithm>
#include <filesystem>

#include "support/base/diagnostic.h"

namespace npu {
namespace {

namespace fs = std::filesystem;

bool lies_inside(const fs::path& file, const fs::path& folder) {
  return !folder.empty() && std::ranges::mismatch(folder, file).in1 == folder.end();
}

}  // namespace

std::string file_beside(const std::string& owner, const std::string& name) {
  const fs::path relative = fs::path(name).lexically_normal();
  if (name.empty() || name == "-" || name.find('\0') != std::string::npos) fail("'{}' is not a file's name", name);
  if (relative.is_absolute() || *relative.begin() == "..") fail("'{}' lies outside the model's folder", name);
  const fs::path folder = fs::path(owner).parent_path();
  const fs::path path = folder / relative;

  std::error_code error;
  const fs::path target = fs::canonical(path, error);
  if (error) fail("cannot read '{}': {}", path.string(), error.message());
  if (!lies_inside(target, fs::canonical(folder / ".", error)) &&
      !lies_inside(target, fs::canonical(owner, error).parent_path())) {
    fail("'{}' is a link that leads outside the model's folder", name);
  }
  if (!fs::is_regular_file(target, error)) fail("'{}' is not a plain file", name);
  return path.string();
}

}  // namespace npu
