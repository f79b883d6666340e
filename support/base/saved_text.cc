#include "support/base/saved_text.h"

#include <llvm/ADT/ArrayRef.h>
#include <llvm/ADT/StringRef.h>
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
  llvm::StringRef text = saved;
  const llvm::ArrayRef<char> bytes(saved.data(), saved.size());
  if (llvm::hasUTF16ByteOrderMark(bytes) && llvm::convertUTF16ToUTF8String(bytes, spare)) text = spare;
  if (text.contains('\0')) fail_at(path, "this is not a text file: it holds a zero byte");
  text.consume_front("\xef\xbb\xbf");
  if (!text.contains('\r')) return text;
  spare = with_unix_line_ends(text);
  return spare;
}

}  // namespace npu
