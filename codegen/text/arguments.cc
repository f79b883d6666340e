#include "codegen/text/arguments.h"

#include <algorithm>
#include <array>

#include "codegen/text/literals.h"
#include "support/base/text.h"

namespace npu::nir {

const Syntax* Arguments::take(std::string_view label) {
  for (size_t i = 0; i < is_taken_.size(); ++i) {
    if (is_taken_[i] || lower_case(call_.items[i].label) != label) continue;
    is_taken_[i] = true;
    return &call_.items[i];
  }
  return nullptr;
}

const Syntax* Arguments::named(std::string_view parameter) {
  parameters_.push_back(parameter);
  return take(parameter);
}

const Syntax* Arguments::optional(std::string_view parameter) {
  const Syntax* argument = named(parameter);
  return argument != nullptr ? argument : take({});
}

const Syntax& Arguments::required(std::string_view parameter) {
  const Syntax* argument = optional(parameter);
  if (argument == nullptr) fail_on(call_.text, "{} needs its argument '{}'", call_.text, parameter);
  return *argument;
}

std::vector<const Syntax*> Arguments::unnamed() {
  std::vector<const Syntax*> arguments;
  for (size_t i = 0; i < is_taken_.size(); ++i) {
    if (is_taken_[i] || !call_.items[i].label.empty()) continue;
    is_taken_[i] = true;
    arguments.push_back(&call_.items[i]);
  }
  return arguments;
}

int64_t Arguments::integer(std::string_view parameter, int64_t otherwise) {
  const Syntax* argument = optional(parameter);
  return argument != nullptr ? read_integer(*argument) : otherwise;
}

bool Arguments::flag(std::string_view parameter) {
  const Syntax* argument = named(parameter);
  return argument != nullptr && read_choice(*argument, std::array<std::string_view, 2>{"false", "true"}) == 1;
}

void Arguments::finish() const {
  const auto left = std::find(is_taken_.begin(), is_taken_.end(), false);
  if (left == is_taken_.end()) return;
  const Syntax& argument = call_.items[left - is_taken_.begin()];
  const std::string_view label = argument.label;
  if (label.empty()) fail_on(argument.text, "too many arguments: {} takes {}", call_.text, join(parameters_, ", "));
  if (std::ranges::count(parameters_, lower_case(label)) > 0) fail_on(label, "'{}' is given twice", label);
  fail_on(label, "{} has no argument '{}', only {}", call_.text, label, join(parameters_, ", "));
}

}  // namespace npu::nir
