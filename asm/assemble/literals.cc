#include "asm/assemble/literals.h"

#include <charconv>
#include <cmath>

#include <llvm/ADT/APFloat.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/Error.h>

namespace npu::assemble {
namespace {

constexpr size_t kMaxRealLength = 1000;  // Conversion takes time with the square of it.

uint64_t parse_digits(std::string_view digits, int base, Text spelling, Reporter& reporter) {
  uint64_t number = 0;
  const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), number, base);
  if (error == std::errc::result_out_of_range) reporter.reject(spelling.span(), "this number needs more than 64 bits");
  if (error != std::errc() || end != digits.data() + digits.size()) {
    reporter.reject(spelling.span(), "'{}' is not a whole number in base {}", spelling.chars(), base);
  }
  return number;
}

// Takes one character, or one escape, from the start of `rest`, which lies within `spelling`.
char take_character(std::string_view& rest, Text spelling, Reporter& reporter) {
  const char* start = rest.data();
  rest.remove_prefix(1);
  if (*start != '\\') return *start;

  constexpr std::string_view kLetters = "abfnrtv\\'\"?";
  constexpr std::string_view kMeanings = "\a\b\f\n\r\t\v\\'\"?";
  if (const size_t index = kLetters.find(rest.substr(0, 1)); !rest.empty() && index != std::string_view::npos) {
    rest.remove_prefix(1);
    return kMeanings[index];
  }
  const bool is_hex = rest.starts_with('x') || rest.starts_with('X');
  const std::string_view digits = is_hex ? rest.substr(1) : rest.substr(0, 3);
  uint8_t code = 0;
  const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), code, is_hex ? 16 : 8);
  if (error != std::errc()) {
    const Span span{static_cast<Location>(spelling.begin() + (start - spelling.chars().data())), 2};
    if (error == std::errc::result_out_of_range) reporter.reject(span, "this escape is beyond 255");
    reporter.reject(span, "unknown escape; a backslash itself is written '\\\\'");
  }
  rest.remove_prefix(end - rest.data());
  return static_cast<char>(code);
}

const llvm::fltSemantics& semantics_of(RealFormat format) {
  if (format == RealFormat::Half) return llvm::APFloat::IEEEhalf();
  if (format == RealFormat::Brain) return llvm::APFloat::BFloat();
  return format == RealFormat::Single ? llvm::APFloat::IEEEsingle() : llvm::APFloat::IEEEdouble();
}

// Tables of weights are plain decimals, which this reads many times faster than APFloat. Nothing for other spellings.
template <typename Real>
std::optional<Bytes> bytes_of_decimal(std::string_view digits) {
  Real number = 0;
  const auto [end, error] = std::from_chars(digits.begin(), digits.end(), number);
  if (error != std::errc() || end != digits.end() || !std::isfinite(number)) return std::nullopt;
  Bytes bytes;
  push(bytes, number);
  return bytes;
}

}  // namespace

Value value_of_number(Text spelling, SymbolTable& symbols, Reporter& reporter) {
  if (const std::optional<int64_t> number = short_decimal(spelling.chars())) return {*number};

  llvm::StringRef digits = spelling.chars();
  if ((digits.back() == 'b' || digits.back() == 'f') && llvm::all_of(digits.drop_back(), llvm::isDigit)) {
    const uint64_t number = label_number({digits.drop_back(), spelling.begin()}, reporter);
    return symbols.refer_to_numbered(number, digits.back() == 'f', spelling);
  }
  int base = digits.front() == '0' ? 8 : 10;
  if (digits.consume_front_insensitive("0x")) {
    base = 16;
  } else if (digits.consume_front_insensitive("0b")) {
    base = 2;
  }
  return {static_cast<int64_t>(parse_digits(digits.rtrim("uUlL"), base, spelling, reporter))};
}

uint64_t label_number(Text digits, Reporter& reporter) { return parse_digits(digits.chars(), 10, digits, reporter); }

int64_t value_of_character(Text spelling, Reporter& reporter) {
  std::string_view rest = spelling.chars().substr(1);
  const char character = take_character(rest, spelling, reporter);
  if (!rest.empty() && rest != "'") reporter.reject(spelling.span(), "a character constant holds one byte");
  return static_cast<uint8_t>(character);
}

std::string value_of_string(Text spelling, Reporter& reporter) {
  std::string text;
  std::string_view rest = spelling.chars().substr(1, spelling.chars().size() - 2);
  while (!rest.empty()) text += take_character(rest, spelling, reporter);
  return text;
}

Bytes bytes_of_real(Text spelling, RealFormat format, Reporter& reporter) {
  reporter.enforce_limit(std::ssize(spelling.chars()), kMaxRealLength, "characters in a real number", spelling.span());
  std::optional<Bytes> decimal;
  if (format == RealFormat::Single) decimal = bytes_of_decimal<float>(spelling.chars());
  if (format == RealFormat::Double) decimal = bytes_of_decimal<double>(spelling.chars());
  if (decimal) return std::move(*decimal);

  std::string digits = llvm::StringRef(spelling.chars()).lower();
  const bool has_gnu_prefix = digits.starts_with("0f") || digits.starts_with("0d") ||
                              (digits.starts_with("0e") && digits.find('.') != std::string::npos);
  if (has_gnu_prefix) digits.erase(0, 2);
  if (digits.starts_with('+')) digits.erase(0, 1);
  if (digits.ends_with("infinity")) digits.resize(digits.size() - 5);

  llvm::APFloat number(semantics_of(format));
  llvm::Expected<llvm::APFloat::opStatus> status = number.convertFromString(digits, llvm::APFloat::rmNearestTiesToEven);
  if (llvm::errorToBool(status.takeError()))
    reporter.reject(spelling.span(), "'{}' is not a real number", spelling.chars());
  if ((*status & llvm::APFloat::opOverflow) != 0) {
    reporter.reject(spelling.span(), "{} is too large for this format", spelling.chars());
  }
  // GNU as sets every bit of a NaN's payload.
  if (number.isNaN()) number = llvm::APFloat::getNaN(number.getSemantics(), number.isNegative(), ~uint64_t{0});
  const llvm::APInt bits = number.bitcastToAPInt();
  Bytes bytes;
  push(bytes, bits.getZExtValue());
  bytes.resize(bits.getBitWidth() / 8);
  return bytes;
}

}  // namespace npu::assemble
