#include "codegen/import/tflite/variables.h"

#include "codegen/ir/verify.h"
#include "codegen/lower/builder.h"
#include "codegen/lower/results.h"
#include "support/base/diagnostic.h"

namespace npu::tflite {
namespace {

[[noreturn]] void refuse_late_start(const std::string& name) {
  fail("the variable '{}' is read both before and after it gets its first value", name);
}

}  // namespace

ir::View Variables::read(const std::string& name, ir::Tensor like) {
  Variable& variable = variables_[name];
  if (variable.is_initialized_late) refuse_late_start(name);
  if (variable.value) return *variable.value;
  ir::verify(like.type);
  if (!variable.initial) variable.initial = lower::zeros_for(like);
  if (std::ssize(*variable.initial) != like.type.bytes()) {
    fail("the variable '{}' starts with {} bytes, but is read as {}", name, variable.initial->size(),
         to_string(like.type));
  }
  like.name = name;
  variable.before = graph_.add(std::move(like));
  return variable.value.emplace(lower::whole(graph_, *variable.before));
}

void Variables::write(const std::string& name, const ir::View& value) {
  Variable& variable = variables_[name];
  const TensorType type = {graph_[value.tensor].type.element, value.shape};
  if (variable.before && graph_[*variable.before].type != type) {
    fail("the variable '{}' is {}, but is given {}", name, to_string(graph_[*variable.before].type), to_string(type));
  }
  variable.value = value;
  variable.is_initialized_late = false;
}

void Variables::keep_as_initial() {
  for (auto& [name, variable] : variables_) {
    if (!variable.value) continue;
    const std::shared_ptr<const Bytes> contents = graph_[variable.value->tensor].constant;
    if (variable.before == variable.value->tensor) continue;
    if (!contents) fail("the variable '{}' does not start from a constant", name);
    variable.is_initialized_late = variable.before.has_value();
    if (!variable.before) variable = {contents};
  }
}

std::vector<ir::State> Variables::states() const {
  std::vector<ir::State> all;
  for (const auto& [name, variable] : variables_) {
    if (variable.is_initialized_late) refuse_late_start(name);
    if (variable.before && variable.value) all.push_back({*variable.before, variable.value->tensor, variable.initial});
  }
  return all;
}

}  // namespace npu::tflite
