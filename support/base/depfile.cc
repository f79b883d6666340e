#include "support/base/depfile.h"

#include "support/base/diagnostic.h"

namespace npu {
namespace {

std::string escape(const std::string& path) {
  if (path.find_first_of("\n\r\t;=|") != std::string::npos || path.ends_with('\\')) {
    fail_at(path, "a depfile has no way to spell this name");
  }
  std::string out;
  size_t backslashes = 0;  // They are doubled only before what they would escape.
  for (const char c : path) {
    if (c == ' ' || c == '#' || c == ':') out.append(backslashes + 1, '\\');
    if (c == '$') out += '$';
    out += c;
    backslashes = c == '\\' ? backslashes + 1 : 0;
  }
  return out;
}

}  // namespace

std::string make_rule(const std::string& target, std::span<const std::string> prerequisites) {
  std::string rule = escape(target) + ":";
  for (const std::string& path : prerequisites) rule += " \\\n  " + escape(path);
  return rule + "\n";
}

}  // namespace npu
