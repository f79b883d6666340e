#include "codegen/import/gap.h"

#include <algorithm>

#include "support/base/diagnostic.h"

namespace npu {

bool Gap::is_named_by(const KernelOption& kernel) const {
  return kernel.name == name || kernel.name == kind || kind.ends_with(format(" '{}'", kernel.name));
}

bool Gap::is_named_by_any(std::span<const KernelOption> kernels) const {
  return std::ranges::any_of(kernels, [&](const KernelOption& kernel) { return is_named_by(kernel); });
}

void Gap::add_constant(const std::string& tensor_name, const ir::Graph& graph, const std::function<ir::View()>& read) {
  try {
    const ir::View view = read();
    const ir::Tensor& tensor = graph[view.tensor];
    if (!tensor.constant || element_count(view.shape) == 0) throw Unsupported("with no elements");
    const Port port = {tensor_name, {tensor.type.element, view.shape}, tensor.quantization, *tensor.constant};
    constants.emplace(inputs.size() + constants.size(), port);
  } catch (const Unsupported& lack) {
    fail("a kernel cannot take '{}', a constant {}", tensor_name, lack.what());
  }
}

}  // namespace npu
