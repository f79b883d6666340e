// A linker script, as read. Its names point into its sources, and so give their own places in errors.
#pragma once

#include <deque>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "asm/link/linker.h"
#include "support/base/diagnostic.h"

namespace npu::link::script {

constexpr std::string_view kDot = ".";
constexpr std::string_view kDiscard = "/DISCARD/";

enum class Operation : uint8_t {
  // These push a value.
  Number,
  Symbol,
  Defined,
  AddressOf,
  LoadAddressOf,
  SizeOf,
  AlignmentOf,
  OriginOf,
  LengthOf,
  // These replace one.
  Negate,
  Complement,
  Not,
  Absolute,
  AlignDot,
  Log2Ceiling,
  // These replace two.
  Multiply,
  Divide,
  Remainder,
  Add,
  Subtract,
  ShiftLeft,
  ShiftRight,
  And,
  Xor,
  Or,
  Align,
  Max,
  Min,
  // So do these, with 0 or 1.
  Less,
  LessOrEqual,
  Greater,
  GreaterOrEqual,
  Equal,
  NotEqual,
  Both,
  Either,
  // These go on at the step `number`. The first takes a value.
  JumpIfZero,
  Jump,
};

constexpr int operand_count(Operation operation) {
  return operation < Operation::Negate ? 0 : operation < Operation::Multiply ? 1 : 2;
}

struct Step {
  Operation operation;
  std::string_view text;  // The name, number or operator.
  uint64_t number = 0;
  bool is_literal = false;  // Its result comes from numbers alone, and GNU ld takes it as if it had been written so.
};

// In postfix order, so that no length of expression needs recursion. It is empty where the script gives none.
using Expression = std::vector<Step>;

struct Assignment {
  std::string_view symbol;  // Or `kDot`.
  Expression value;
  bool is_provided = false;
};

struct Assertion {
  Expression condition;
  std::string_view message;
};

enum class Order : uint8_t { ByFile, ByName, ByAlignment };

struct SectionPattern {
  std::string_view name;
  std::vector<std::string_view> excluded_files;
};

// `KEEP(file(section section))`
struct InputRule {
  std::string_view file;
  std::vector<std::string_view> excluded_files;
  std::vector<SectionPattern> sections;  // With none, every section matches.
  std::vector<Order> order;              // The first decides, and the next breaks its ties.
  bool is_kept = false;
};

// `LONG(value)` and its kin.
struct Datum {
  int bytes = 0;
  Expression value;
};

struct Fill {
  Expression pattern;
};

using Command = std::variant<Assignment, Assertion, InputRule, Datum, Fill>;

// `name address (NOLOAD) : AT(load_address) ALIGN(alignment) SUBALIGN(input_alignment) { commands } >region
// AT>load_region`
struct OutputRule {
  std::string_view name;
  Expression address;
  Expression load_address;
  Expression alignment;
  Expression input_alignment;
  bool is_loaded = true;
  std::vector<Command> commands;
  std::string_view region;
  std::string_view load_region;
};

struct Region {
  std::string_view name;
  std::string_view attributes;
  Expression origin;
  Expression length;
};

using Statement = std::variant<Assignment, Assertion, OutputRule, Region>;

struct RegionAlias {
  std::string_view alias;
  std::string_view region;
};

struct Source {
  std::string name;
  std::string text;
};

struct Script {
  std::deque<Source> sources;

  std::vector<Statement> statements;
  std::vector<RegionAlias> aliases;
  bool has_sections = false;

  std::string_view entry;
  std::vector<std::string_view> required_symbols;
  std::vector<Input> inputs;

  // An error that underlines `text`. It has no place if the text is not from a source.
  Diagnostic error_at(std::string_view text, std::string message) const;

  template <typename... Args>
  [[noreturn]] void fail_at(std::string_view text, fmt::format_string<Args...> pattern, Args&&... arguments) const {
    throw Error({error_at(text, npu::format(pattern, std::forward<Args>(arguments)...))});
  }
};

}  // namespace npu::link::script
