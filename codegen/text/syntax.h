// A .nir file as the grammar sees it, with no meaning yet. All text is a view of the file, and so is also a place.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "support/base/diagnostic.h"

namespace npu::nir {

constexpr int kMaxNesting = 64;
constexpr size_t kMaxTerms = size_t{1} << 22;  // In one statement.

struct Syntax {
  enum class Kind {
    Number,
    Word,
    String,  // With its quotes and escapes.
    List,
    Call,
    Negation,
    Chain,  // Operands with operators between them, whose precedence is not yet applied.
  };

  Kind kind = Kind::Word;
  std::string_view text;   // The token, or the one that opens it.
  std::string_view label;  // What stands before it: the name of an argument or a binding, or a chain's operator.
  std::vector<Syntax> items;
};

struct Statement {
  std::string_view keyword;  // Empty for an operator.
  Syntax name;
  std::string_view element;
  std::optional<Syntax> shape;
  std::optional<Syntax> value;
  std::vector<Syntax> bindings;
  std::vector<Syntax> annotations;
};

// Hands over each statement as soon as it is read. `output a, b` is two.
void read_statements(std::string_view text, const std::function<void(const Statement&)>& take);

// Becomes an `Error` where the whole file is known, to count its lines.
struct Fault : std::runtime_error {
  Fault(std::string_view at, const std::string& message) : std::runtime_error(message), place(at) {}

  std::string_view place;
};

template <typename... Args>
[[noreturn]] void fail_on(std::string_view place, fmt::format_string<Args...> pattern, Args&&... arguments) {
  throw Fault(place, npu::format(pattern, std::forward<Args>(arguments)...));
}

// Runs `action`, and blames `place` for an `Error` that leaves it.
template <typename Action>
auto blame(std::string_view place, const Action& action) {
  try {
    return action();
  } catch (const Error& error) {
    const Diagnostic& first = error.diagnostics().front();
    fail_on(place, "{}{}{}", first.place, first.place.empty() ? "" : ": ", first.message);
  }
}

}  // namespace npu::nir
