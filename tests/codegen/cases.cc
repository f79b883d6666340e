#include "tests/codegen/cases.h"

#include <algorithm>

#include "codegen/reference/interpreter.h"
#include "runtime/host/compare.h"
#include "support/base/diagnostic.h"
#include "tests/codegen/case_maker.h"

namespace npu::testing {
namespace {

std::vector<Sweep> all_sweeps() {
  std::vector<Sweep> sweeps;
  for (const std::span<const Sweep> kind : {lowered_sweeps(), raw_sweeps(), shared_sweeps()}) {
    sweeps.insert(sweeps.end(), kind.begin(), kind.end());
  }
  return sweeps;
}

}  // namespace

std::vector<std::string> sweep_names() {
  std::vector<std::string> names;
  for (const Sweep& each : all_sweeps()) names.emplace_back(each.name);
  return names;
}

std::vector<Case> sweep(std::string_view name, uint64_t seed) {
  const std::vector<Sweep> sweeps = all_sweeps();
  const auto found = std::ranges::find(sweeps, name, &Sweep::name);
  if (found == sweeps.end()) fail("there is no sweep '{}'", name);
  std::vector<Case> cases;
  for (int index = 0; index < found->count; ++index) {
    CaseMaker maker = {format("{}/{}", name, index), index,
                       Random(seed << 32 | (found - sweeps.begin()) << 16 | index)};
    found->make(maker);
    cases.push_back(std::move(maker).finish());
  }
  return cases;
}

std::string difference_from_reference(const Case& test, const Batch& outputs) {
  const Batch expected = reference::interpret(test.graph, test.inputs);
  const auto mismatch = runtime::compare(test.graph.ports(test.graph.outputs), outputs, expected);
  return mismatch ? to_string(*mismatch) : "";
}

}  // namespace npu::testing
