// Formulas are already C, so they become C++ by replacing each name with the code that fetches its value.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "isa/tblgen/model.h"

namespace npu::tblgen {

// The names that a formula may use. In the C++, `in` is the instruction, `config` the configuration and
// `state` the state registers.
class Scope {
 public:
  // Starts with the enumerators and the functions.
  explicit Scope(const Description& description);

  Scope& add(const std::string& name, std::string code);
  Scope& add_configuration();
  Scope& add_payload();                              // The configuration, and `code_bytes`.
  Scope& add_state(const Description& description);  // Its registers, and the values derived from them.
  Scope& add_operand(const Instruction& instruction, size_t index);
  Scope& add_derived(const Instruction& instruction, const Derived& value);
  Scope& add_instruction(const Instruction& instruction);  // All its operands and derived values.

  std::string to_cpp(const std::string& formula) const;

  // What is wrong with the formula, if anything.
  std::optional<std::string> fault(const std::string& formula) const;

 private:
  std::map<std::string, std::string, std::less<>> code_;
};

// The generated function that computes a derived value.
std::string function_name(const Instruction& instruction, const Derived& value);

// Some plain text of a phrase, and the "{style: formula}" that follows it. Any of the three may be empty.
struct PhrasePart {
  std::string text;
  std::string style;  // `kHexadecimalStyle`, or the name of an enumeration.
  std::string formula;
};

constexpr std::string_view kHexadecimalStyle = "hex";

std::vector<PhrasePart> split_phrase(std::string_view text);

}  // namespace npu::tblgen
