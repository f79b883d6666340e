#include "asm/link/script/script.h"

#include <algorithm>
#include <functional>

namespace npu::link::script {

Diagnostic Script::error_at(std::string_view text, std::string message) const {
  for (const Source& source : sources) {
    const std::string_view whole = source.text;
    if (std::less{}(text.data(), whole.data()) || std::less{}(whole.data() + whole.size(), text.data())) continue;

    const std::string_view before = whole.substr(0, text.data() - whole.data());
    const size_t line_start = before.rfind('\n') + 1;
    const size_t column = before.size() - line_start;
    const std::string_view line = whole.substr(line_start, whole.find('\n', before.size()) - line_start);
    return {Severity::Error, format("{}:{}:{}", source.name, std::ranges::count(before, '\n') + 1, column + 1),
            std::move(message), underline(line, column, text.size())};
  }
  return {Severity::Error, {}, std::move(message)};
}

}  // namespace npu::link::script
