#include "isa/lib/cpu.h"

#include <algorithm>

#include "isa/ethos_u/operations.h"
#include "isa/lib/configuration.h"
#include "isa/pulse/operations.h"
#include "support/base/diagnostic.h"

namespace npu::isa {
namespace {

constexpr std::array kIsas = {&pulse::kIsa, &ethos_u::kIsa};

std::vector<Configuration> list_configurations() {
  std::vector<Configuration> all;
  for (const Isa* isa : kIsas) {
    for (const ConfigurationInfo& c : isa->configurations) {
      all.push_back({std::string(isa->name), isa->revision, std::string(c.name), c.array_size, c.scratchpad_bytes,
                     c.accumulator_bytes, c.bus_bytes, c.latency_cycles});
    }
  }
  return all;
}

}  // namespace

std::optional<SpaceId> Cpu::find_space(SpaceSet candidates, int64_t address) const {
  for (size_t index = 0; index < isa->spaces.size(); ++index) {
    const auto space = static_cast<SpaceId>(index);
    const int64_t offset = address - isa->spaces[space].origin;
    if (candidates.contains(space) && offset >= 0 && offset < space_bytes(space)) return space;
  }
  return std::nullopt;
}

std::span<const Configuration> built_in_configurations() {
  static const std::vector<Configuration> all = list_configurations();
  return all;
}

std::vector<Cpu> all_cpus() {
  std::vector<Cpu> cpus;
  for (const Configuration& configuration : built_in_configurations()) cpus.push_back(cpu_of(configuration, {}));
  return cpus;
}

Cpu find_cpu(std::string_view name) { return cpu_of(find_configuration(name, built_in_configurations()), {}); }

Cpu cpu_of(const Configuration& stored, const std::string& path) {
  const auto* found = std::ranges::find(kIsas, stored.isa, &Isa::name);
  if (found == kIsas.end())
    fail_at(path, "built for the instruction set '{}', which these tools do not know", stored.isa);
  if (stored.revision > (*found)->revision) {
    fail_at(path, "built for revision {} of '{}', but these tools know only up to revision {}", stored.revision,
            stored.isa, (*found)->revision);
  }
  if (!has_possible_values(stored)) fail_at(path, "the configuration '{}' has impossible sizes", stored.name);
  return {*found, stored};
}

}  // namespace npu::isa
