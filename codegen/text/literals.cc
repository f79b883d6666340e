#include "codegen/text/literals.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <limits>

#include <llvm/ADT/StringExtras.h>

#include "codegen/ir/verify.h"
#include "support/base/text.h"

namespace npu::nir {
namespace {

using Kind = Syntax::Kind;

constexpr ir::Value kSignBit = 0x8000'0000;
constexpr ir::Value kPlainNan = 0x7fc0'0000;

std::optional<int64_t> parse_integer(llvm::StringRef text) {
  const bool is_negative = text.consume_front("-");
  const unsigned radix = text.consume_front_insensitive("0x") ? 16 : 10;
  uint64_t magnitude = 0;
  if (text.getAsInteger(radix, magnitude)) return std::nullopt;
  if (magnitude > uint64_t{std::numeric_limits<int64_t>::max()} + (is_negative ? 1 : 0)) return std::nullopt;
  return static_cast<int64_t>(is_negative ? 0 - magnitude : magnitude);
}

Number read_bits(const Syntax& call) {
  const bool has_one_number = call.items.size() == 1 && call.items[0].kind == Kind::Number;
  const std::optional<int64_t> bits = has_one_number ? parse_integer(call.items[0].text) : std::nullopt;
  if (!bits || !Interval{0, UINT32_MAX}.contains(*bits)) fail_on(call.text, "bits takes the 32 bits of a float");
  return {call.text, std::nullopt, *bits};
}

std::string unescape(std::string_view quoted) {
  std::string text;
  std::string_view rest = quoted.substr(1, quoted.size() - 2);
  for (size_t at = rest.find('\\'); at != std::string_view::npos; at = rest.find('\\')) {
    text += rest.substr(0, at);
    const llvm::StringRef octal = rest.substr(at + 1, 3);
    uint8_t byte = 0;
    const bool is_octal = octal.size() == 3 && !octal.getAsInteger(8, byte);
    if (!is_octal && octal[0] != '"' && octal[0] != '\\') {
      fail_on(rest.substr(at, 2), R"(a backslash goes before '"', '\' or three octal digits)");
    }
    text += is_octal ? static_cast<char>(byte) : octal[0];
    rest.remove_prefix(at + (is_octal ? 4 : 2));
  }
  return text += rest;
}

}  // namespace

Number Number::negated() const {
  const bool has_negative = integer && *integer != std::numeric_limits<int64_t>::min();
  return {text, has_negative ? std::optional(-*integer) : std::nullopt, real ^ kSignBit};
}

ir::Value Number::as(ElementType type) const {
  if (is_float(type)) return real;
  if (!integer || !value_range(type).contains(*integer)) fail_on(text, "{} does not fit {}", text, name(type));
  return *integer;
}

ElementType Number::natural_type() const { return integer ? ElementType::I32 : ElementType::F32; }

bool is_number(const Syntax& syntax) {
  return syntax.kind == Kind::Number || (syntax.kind == Kind::Call && lower_case(syntax.text) == "bits");
}

Number read_number(const Syntax& syntax) {
  const std::string_view text = syntax.text;
  if (!is_number(syntax)) fail_on(text, "expected a number");
  if (syntax.kind == Kind::Call) return read_bits(syntax);
  const std::optional<int64_t> integer = parse_integer(text);
  float real = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), real);
  if (end != text.end() && integer) return {text, integer, ir::from_float(static_cast<float>(*integer))};
  if (end != text.end()) fail_on(text, "'{}' is not a number", text);
  if (error != std::errc()) fail_on(text, "{} is outside the range of f32", text);
  return {text, integer, std::isnan(real) ? kPlainNan | (text[0] == '-' ? kSignBit : 0) : ir::from_float(real)};
}

std::string spell(ir::Value value, ir::Lane lane) {
  if (lane != ir::Lane::F32) return std::to_string(value);
  const float real = ir::to_float(value);
  if (std::isnan(real)) return value == kPlainNan ? "nan" : format("bits({:#x})", value);
  const std::string text = format("{}", real);
  return text.find_first_not_of("-0123456789") == std::string::npos ? text + ".0" : text;
}

std::string read_name(const Syntax& syntax) {
  if (syntax.kind == Kind::String) return unescape(syntax.text);
  if (syntax.kind != Kind::Word) fail_on(syntax.text, "expected a name or a string");
  return std::string(syntax.text);
}

std::string spell_name(std::string_view name) {
  const bool is_word = !name.empty() && (llvm::isAlpha(name[0]) || name[0] == '_') &&
                       std::ranges::all_of(name, [](char c) { return llvm::isAlnum(c) || c == '_' || c == '.'; });
  const bool looks_like_a_number = lower_case(name) == "inf" || lower_case(name) == "nan";
  return is_word && !looks_like_a_number ? std::string(name) : string_literal(name);
}

std::string lower_case(std::string_view word) { return llvm::StringRef(word).lower(); }

size_t read_choice(const Syntax& syntax, std::span<const std::string_view> choices) {
  const auto place = std::ranges::find(choices, lower_case(syntax.text));
  if (syntax.kind != Kind::Word || place == choices.end())
    fail_on(syntax.text, "expected one of {}", join(choices, ", "));
  return place - choices.begin();
}

ElementType read_element_type(std::string_view word) {
  const std::optional<ElementType> type = find_element_type(lower_case(word));
  if (!type) fail_on(word, "'{}' is not an element type: those are i8, u8, i16, i32, i64, bf16 and f32", word);
  return *type;
}

int64_t read_integer(const Syntax& syntax) { return read_number(syntax).as(ElementType::I32); }

std::vector<int64_t> read_integers(const Syntax& syntax) {
  if (syntax.kind != Kind::List) return {read_integer(syntax)};
  std::vector<int64_t> values(syntax.items.size());
  std::ranges::transform(syntax.items, values.begin(), read_integer);
  return values;
}

Shape read_shape(const Syntax& syntax) {
  const TensorType type = {ElementType::I8, read_integers(syntax)};
  blame(syntax.text, [&] { ir::verify(type); });
  return type.shape;
}

}  // namespace npu::nir
