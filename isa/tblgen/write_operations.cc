// Writes the header through which an emulator sees instructions: a struct for each, with its operands by name, and a
// `visit` that calls a function with the right one. An instruction that lacks its function then fails to link.
// Instructions that set state registers need none: a struct `Registers` names what they leave behind.

#include <cctype>
#include <map>

#include "isa/tblgen/formula.h"
#include "isa/tblgen/steps.h"
#include "support/base/text.h"

namespace npu::tblgen {
namespace {

std::string camel_case(std::string_view snake) {
  std::string camel;
  bool starts_word = true;
  for (const char c : snake) {
    if (c != '_') camel += starts_word ? static_cast<char>(std::toupper(c)) : c;
    starts_word = c == '_';
  }
  return camel;
}

void write_formulas(const Description& description, std::string& out) {
  out += "namespace formulas {\n\nusing isa::formula::narrow;\nusing isa::formula::Wide;\n\n";
  for (const Function& function : description.functions) {
    Scope scope(description);
    for (const std::string& parameter : function.parameters) scope.add(parameter, parameter);
    append(out, "constexpr Wide {}({}) {{ return {}; }}\n", function.name,
           join(function.parameters, ", ", [](const std::string& name) { return "Wide " + name; }),
           scope.to_cpp(function.formula));
  }
  const Scope state = Scope(description).add_state(description);
  for (const StateValue& value : description.state_values)
    append(out, "inline Wide {}(const int64_t* state) {{ return {}; }}\n", value.name, state.to_cpp(value.formula));
  for (const Instruction* first : description.formats()) {
    const Scope scope = Scope(description).add_instruction(*first);
    for (const Derived& value : first->values) {
      append(out, "inline Wide {}(const isa::Instruction& in) {{ return {}; }}\n", function_name(*first, value),
             scope.to_cpp(value.formula));
    }
  }
  out += "\n}  // namespace formulas\n\n";
}

std::string type_of(const Description& description, const Operand& operand) {
  return operand.enumeration ? description.enumerations[*operand.enumeration].name : "int64_t";
}

void write_registers(const Description& description, std::string& out) {
  std::map<std::string, std::string> types;  // By name, which is the registers' order.
  for (const Instruction& setter : description.instructions) {
    for (size_t i = 0; i < setter.sets.size(); ++i) types[setter.sets[i]] = type_of(description, setter.operands[i]);
  }
  if (types.empty()) return;
  std::vector<std::string> fetches;
  out += "\nstruct Registers {\n";
  for (const auto& [name, type] : types) {
    append(out, "  {} {};\n", type, name);
    fetches.push_back(format("static_cast<{}>(state[{}])", type, fetches.size()));
  }
  for (const StateValue& value : description.state_values) {
    append(out, "  int64_t {};\n", value.name);
    fetches.push_back(format("formulas::narrow(formulas::{}(state))", value.name));
  }
  append(out, "\n  static Registers from(const int64_t* state) {{\n    return {{{}}};\n  }}\n}};\n",
         join(fetches, ",\n            "));
}

void write_format(const Description& description, const Instruction& first, std::string& out) {
  std::vector<std::string> fetches;
  append(out, "struct {} {{\n", first.format);
  for (size_t i = 0; i < first.operands.size(); ++i) {
    const Operand& operand = first.operands[i];
    std::string type = type_of(description, operand);
    std::string fetch = format("static_cast<{}>(in.values[{}])", type, i);
    if (operand.is_optional()) {
      type = format("std::optional<{}>", type);
      fetch = format("in.is_given({}) ? {}({}) : std::nullopt", i, type, fetch);
    }
    append(out, "  {} {};  // {}\n", type, operand.name, string_literal(operand.doc));
    fetches.push_back(std::move(fetch));
  }
  for (const Derived& value : first.values) {
    append(out, "  int64_t {};\n", value.name);
    fetches.push_back(format("formulas::narrow(formulas::{}(in))", function_name(first, value)));
  }
  append(out, "\n  static {} from([[maybe_unused]] const isa::Instruction& in) {{\n    return {{{}}};\n  }}\n}};\n\n",
         first.format, join(fetches, ",\n            "));
}

// The instructions that a fork lacks keep their structs, so that the functions written for them still compile.
void write_instructions(Description description, std::string& out) {
  description.instructions.insert(description.instructions.end(), description.dropped.begin(),
                                  description.dropped.end());
  write_formulas(description, out);
  std::erase_if(description.instructions, [](const Instruction& i) { return !i.sets.empty(); });
  for (const Instruction* first : description.formats()) write_format(description, *first, out);
  for (const Instruction& i : description.instructions)
    append(out, "struct {0} : {1} {{}};\nvoid execute(emu::Machine& m, const {0}& op);\n", i.mnemonic, i.format);
}

}  // namespace

std::string write_operations(const Description& description) {
  std::string out = "// Generated by npu-tblgen. Do not edit.\n#pragma once\n\n#include <optional>\n\n";
  out += "#include \"isa/lib/formula.h\"\n#include \"isa/lib/instruction.h\"\n\n";
  append(out, "namespace npu::emu {{\nstruct Machine;\n}}\n\nnamespace npu::{} {{\n\n", description.family);
  out += "extern const isa::Isa kIsa;\n\n";
  for (const Enumeration& enumeration : description.enumerations) {
    append(out, "enum class {} {{ {} }};\n", enumeration.name, join(enumeration.values, ", ", [](const Enumerator& e) {
             return format("{} = {}", camel_case(e.name), e.value);
           }));
  }
  out += '\n';
  write_instructions(description, out);
  write_registers(description, out);

  out += "\ntemplate <typename Visitor>\nvoid visit(const isa::Instruction& in, Visitor&& visitor) {\n";
  out += "  switch (in.info->index) {\n";
  for (size_t index = 0; index < description.instructions.size(); ++index) {
    const Instruction& i = description.instructions[index];
    if (i.sets.empty()) append(out, "    case {}: visitor({}{{{}::from(in)}}); break;\n", index, i.mnemonic, i.format);
  }
  append(out, "  }}\n}}\n\n}}  // namespace npu::{}\n", description.family);
  return out;
}

}  // namespace npu::tblgen
