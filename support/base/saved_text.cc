#include "support/base/saved_text.h"

#include <llvm/ADT/ArrayRef.h>
#include <llvm/Support/ConvertUTF.h>

#include "support/base/diagnostic.h"

namespace npu {
namespace {

std::string with_unix_line_ends(std::string_view text) {
  std::string out;
  out.reserve(text.size());
  for (size_t i = 0; i < text.size(); ++i) {
    if (!text.substr(i).starts_with("\r\n")) out += text[i] == '\r' ? '\n' : text[i];
  }
  return out;
}

}  // namespace

std::string_view plain_text(std::string_view saved, std::string& spare, std::string_view path) {
  std::string_view text = saved;
  const llvm::ArrayRef<char> bytes(saved.data(), saved.size());
  if (llvm::hasUTF16ByteOrderMark(bytes) && llvm::convertUTF16ToUTF8String(bytes, spare)) text = spare;
  if (text.find('\0') != std::string_view::npos) fail_at(path, "this is not a text file: it holds a zero byte");
  if (text.starts_with("\xef\xbb\xbf")) text.remove_prefix(3);
  if (text.find('\r') == std::string_view::npos) return text;
  spare = with_unix_line_ends(text);
  return spare;
}

}  // namespace npu
