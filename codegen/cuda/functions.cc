#include "codegen/cuda/functions.h"

#include <map>

#include "support/base/format.h"
#include "support/base/text.h"

namespace npu::cuda {

Functions write_functions(std::span<const Step> steps) {
  Functions functions;
  std::map<std::string, size_t> by_text;
  for (const Step& step : steps) {
    const std::string parameters =
        join(step.parameters, ",\n    ", [](const Parameter& each) { return declare(each); });
    const auto [found, is_new] =
        by_text.try_emplace(format("(\n    Work work,\n    {}) {{\n{}}}\n", parameters, step.body), by_text.size());
    const auto& [text, index] = *found;
    if (is_new) {
      const std::string name = format("{}_{}", step.kind, index);
      functions.all.push_back(
          {name, format("// {}\nstatic NPU_DEVICE void {}{}\n", string_literal(step.name), name, text)});
    }
    functions.all[index].callers.push_back(&step);
    functions.of_step.push_back(index);
  }
  return functions;
}

std::string declare(const Parameter& parameter, std::string_view qualifier) {
  if (!parameter.is_pointer()) return format("{} {}", parameter.type, parameter.name);
  return format("{}{}* {}{}", parameter.use == Parameter::Written ? "" : "const ", parameter.type, qualifier,
                parameter.name);
}

std::string in_namespace(std::string_view source) {
  return format("\nnamespace npu::cuda {{\n\n{}\n}}  // namespace npu::cuda\n", source);
}

}  // namespace npu::cuda
