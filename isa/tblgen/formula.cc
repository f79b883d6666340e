#include "isa/tblgen/formula.h"

#include <algorithm>
#include <cctype>
#include <set>

#include "support/base/format.h"
#include "support/base/text.h"

namespace npu::tblgen {
namespace {

bool is_word_character(char c) { return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_'; }
bool is_name(std::string_view token) { return is_word_character(token[0]) && (token[0] < '0' || token[0] > '9'); }

// Names and numbers whole, and every other character alone.
std::vector<std::string_view> split(std::string_view formula) {
  std::vector<std::string_view> tokens;
  while (!formula.empty()) {
    size_t length = 1;
    while (is_word_character(formula[0]) && length < formula.size() && is_word_character(formula[length])) ++length;
    tokens.push_back(formula.substr(0, length));
    formula.remove_prefix(length);
  }
  return tokens;
}

}  // namespace

std::string function_name(const Instruction& instruction, const Derived& value) {
  return instruction.format + "_" + value.name;
}

Scope::Scope(const Description& description) {
  std::map<std::string, std::set<int64_t>> meanings;
  for (const Enumeration& enumeration : description.enumerations) {
    for (const Enumerator& enumerator : enumeration.values) meanings[enumerator.name].insert(enumerator.value);
  }
  for (const auto& [name, values] : meanings) {
    if (values.size() == 1) add(name, std::to_string(*values.begin()));
  }
  for (const char* name : {"min", "max", "ceil_div"}) add(name, format("isa::formula::{}", name));
  for (const Function& function : description.functions) add(function.name, function.name);
}

Scope& Scope::add(const std::string& name, std::string code) {
  code_[name] = std::move(code);
  return *this;
}

Scope& Scope::add_configuration() {
  for (const char* name : {"array_size", "scratchpad_bytes", "accumulator_bytes", "bus_bytes", "latency_cycles"}) {
    add(name, format("Wide{{config.{}}}", name));
  }
  return *this;
}

Scope& Scope::add_payload() { return add_configuration().add("code_bytes", "Wide{code_bytes}"); }

Scope& Scope::add_state(const Description& description) {
  for (int number = 0; const std::string& name : description.state_registers())
    add(name, format("Wide{{state[{}]}}", number++));
  for (const StateValue& value : description.state_values) add(value.name, value.name + "(state)");
  return *this;
}

Scope& Scope::add_operand(const Instruction& instruction, size_t index) {
  return add(instruction.operands[index].name, format("Wide{{in.values[{}]}}", index));
}

Scope& Scope::add_derived(const Instruction& instruction, const Derived& value) {
  return add(value.name, function_name(instruction, value) + "(in)");
}

Scope& Scope::add_instruction(const Instruction& instruction) {
  for (size_t i = 0; i < instruction.operands.size(); ++i) add_operand(instruction, i);
  for (const Derived& value : instruction.values) add_derived(instruction, value);
  return *this;
}

std::string Scope::to_cpp(const std::string& formula) const {
  return join(split(formula), "", [&](std::string_view token) -> std::string_view {
    if (is_name(token)) return code_.find(token)->second;
    return token;
  });
}

std::optional<std::string> Scope::fault(const std::string& formula) const {
  int depth = 0;
  for (const std::string_view token : split(formula)) {
    if (is_name(token) && !code_.contains(token)) {
      std::vector<std::string_view> names;
      names.reserve(code_.size());
      for (const auto& entry : code_) names.push_back(entry.first);
      return format("'{}' is not known here{}", token, did_you_mean(token, names));
    }
    if (!is_word_character(token[0]) && token.find_first_of(" ()+-*/%<>=!&|^~?:,") != 0) {
      return format("'{}' is not an operator", token);
    }
    depth += token == "(" ? 1 : token == ")" ? -1 : 0;
    if (depth < 0) break;
  }
  if (depth != 0) return "its parentheses do not match";
  return std::nullopt;
}

std::vector<PhrasePart> split_phrase(std::string_view text) {
  std::vector<PhrasePart> parts;
  while (!text.empty()) {
    const size_t open = text.find('{');
    const size_t close = text.find('}', open);
    if (close == std::string_view::npos) {
      parts.push_back({std::string(text)});
      break;
    }
    std::string_view formula = text.substr(open + 1, close - open - 1);
    const std::string_view word(formula.begin(), std::ranges::find_if_not(formula, is_word_character));
    const bool has_style = formula.substr(word.size()).starts_with(':');
    if (has_style) formula.remove_prefix(word.size() + 1);
    parts.push_back({std::string(text.substr(0, open)), std::string(has_style ? word : ""), std::string(formula)});
    text.remove_prefix(close + 1);
  }
  return parts;
}

}  // namespace npu::tblgen
