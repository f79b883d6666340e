// Editors save text in many forms. Each reader of a text file takes it through here, and then knows only one.
#pragma once

#include <string>
#include <string_view>

namespace npu {

// UTF-8 with no byte order mark and with LF line ends, from that or from UTF-16, CRLF or CR. The result lies in `saved`
// where nothing had to change, and else in `spare`. A file that holds a zero byte is an `Error` at `path`.
std::string_view plain_text(std::string_view saved, std::string& spare, std::string_view path);

}  // namespace npu
