// Reads any text as .nir. What is taken must print to text that reads back the same, and must survive the passes.
#include "codegen/text/nir.h"

#include <algorithm>

#include "codegen/passes/optimize.h"
#include "tests/fuzz/fuzz.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace npu;
  ir::Graph graph;
  if (!fuzz::accepts([&] { graph = nir::parse(as_text({data, size}), "absent/a.nir"); })) return 0;

  constexpr int64_t kMaxQuickBytes = 1 << 20;
  const auto is_large = [](const ir::Tensor& tensor) { return tensor.type.bytes() > kMaxQuickBytes; };
  if (std::ranges::any_of(graph.tensors, is_large)) return 0;
  for (const ir::Graph& each : {graph, optimize(graph)}) {
    const std::string text = nir::print(each);
    ensure(nir::print(nir::parse(text, "absent/a.nir")) == text);
  }
  return 0;
}
