// Reads statements from one text. docs/assembler.md gives the grammar, and parser.cc has it as Spirit X3 rules.
// Nothing is built from what is read: names are ranges of the text, and expressions are worked out on the way.
#pragma once

#include <optional>
#include <string>

#include "asm/assemble/value.h"

namespace npu::assemble {

struct Assembly;
class OperandBinder;

struct Name {
  std::string_view text;  // Lasts for the whole run.
  Span span;
};

// How a statement begins.
enum class Head : uint8_t { Nothing, Label, NumberedLabel, Assignment, Keyword };

struct StringLiteral {
  std::string text;
  Span span;
};

// Each function skips blanks and comments first, and rejects the statement if it does not find what it reads.
class Parser {
 public:
  Parser(Assembly& assembly, Text text)
      : assembly_(assembly), text_(text), at_(text.chars().data()), end_(at_ + text.chars().size()) {}

  bool at_end() const { return at_ == end_; }
  void skip_to_end() { at_ = end_; }

  Head head();
  Text token() const { return text_of(token_first_, token_last_); }  // After `head`, its word or number.
  void operands(OperandBinder& binder);
  bool at_statement_end();
  void require_statement_end();
  void next_statement(std::string_view expected);

  Expression expression();
  Name name();         // Plain, or in double quotes.
  Name loose_name();   // Also with signs in it, as in "pulse-1k" and ".text.a-b".
  Text real_number();  // As it is spelled.
  StringLiteral string();

  bool is_next(char sign);
  bool accept(char sign);
  void expect(char sign);

  // These three make no sense of what they pass over, and never reject it.
  void skip_statement();
  std::string rest_of_statement();       // Without comments, and with blanks only between words.
  std::optional<Text> next_directive();  // Skips to the next statement that begins with a '.', and reads its keyword.

  Location location() const { return location_of(at_); }
  Text text_between(Location begin, Location end) const {
    return {text_.chars().substr(begin - text_.begin(), end - begin), begin};
  }
  std::string_view text_before(Location place) const { return text_between(text_.begin(), place).chars(); }

  // The name that `spelling` stands for: itself, or what it holds in quotes.
  Name name_of(Text spelling);

 private:
  friend struct Actions;

  Location location_of(const char* at) const {
    return text_.begin() + static_cast<Location>(at - text_.chars().data());
  }
  Text text_of(const char* first, const char* last) const { return {{first, last}, location_of(first)}; }
  [[noreturn]] void reject_at(const char* at, std::string_view expected);

  template <typename Rule>
  bool match(const Rule& rule);

  Assembly& assembly_;
  Text text_;
  const char* at_;
  const char* end_;

  // What the grammar's actions leave for one another.
  const char* token_first_ = nullptr;
  const char* token_last_ = nullptr;
  Head head_ = Head::Nothing;
  OperandBinder* binder_ = nullptr;
};

}  // namespace npu::assemble
