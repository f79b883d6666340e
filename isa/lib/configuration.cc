#include "isa/lib/configuration.h"

#include <algorithm>
#include <vector>

#include <llvm/ADT/StringExtras.h>

#include "support/base/diagnostic.h"
#include "support/base/number.h"
#include "support/base/text.h"

namespace npu::isa {
namespace {

constexpr size_t kMaxNameLength = 255;

const Configuration* find_named(BuiltIn built_in, std::string Configuration::* member, llvm::StringRef name) {
  const auto found =
      std::ranges::find_if(built_in, [&](const Configuration& c) { return name.equals_insensitive(c.*member); });
  return found == built_in.end() ? nullptr : &*found;
}

// A setting such as `constants_beat_cycles`.
struct RegionParameter {
  std::string name;
  GlobalRegion region;
  int64_t MemorySpeed::* value;
  Interval range;

  int64_t in(const Configuration& configuration) const { return configuration.speed_of(region).*value; }
};

const std::vector<RegionParameter>& region_parameters() {
  static const std::vector<RegionParameter> all = [] {
    constexpr std::string_view kNames[kGlobalRegionCount] = {"constants", "arena", "state", "inputs", "outputs"};
    std::vector<RegionParameter> list;
    for (size_t i = 0; i < kGlobalRegionCount; ++i) {
      const auto region = static_cast<GlobalRegion>(i);
      list.push_back({format("{}_beat_cycles", kNames[i]), region, &MemorySpeed::beat_cycles, {1, 1024}});
      list.push_back({format("{}_latency_cycles", kNames[i]), region, &MemorySpeed::latency_cycles, kLatencyRange});
    }
    return list;
  }();
  return all;
}

Interval find_range(std::string_view key) {
  std::vector<std::string_view> keys = {"name", "base", "isa"};
  for (const Parameter& parameter : kParameters) {
    if (parameter.name == key) return parameter.range;
    keys.push_back(parameter.name);
  }
  for (const RegionParameter& parameter : region_parameters()) {
    if (parameter.name == key) return parameter.range;
    keys.push_back(parameter.name);
  }
  const std::string hint = did_you_mean(key, keys);
  fail("there is no setting '{}'{}", key, hint.empty() ? "; the settings are " + join(keys, ", ") : hint);
}

int64_t read_number(std::string_view key, std::string_view value) {
  const Interval range = find_range(key);
  const bool is_bytes = key.ends_with("_bytes");
  const std::optional<int64_t> number = is_bytes ? parse_byte_count(value) : parse_count(value);
  if (!number) {
    fail("{} must be a whole number{}, not '{}'", key, is_bytes ? " such as 4096, 32K or 1MiB" : "", value);
  }
  if (!range.contains(*number)) fail("{} must be from {} to {}, not {}", key, range.min, range.max, value);
  return *number;
}

std::string spell_name(std::string_view name) {
  const auto is_plain = [](char c) { return llvm::isAlnum(c) || c == '_' || c == '-'; };
  const bool needs_quotes = name.empty() || !llvm::isAlpha(name[0]) || !std::ranges::all_of(name, is_plain);
  return needs_quotes ? string_literal(name) : std::string(name);
}

}  // namespace

bool has_possible_values(const Configuration& c) {
  return std::ranges::all_of(kParameters, [&](const Parameter& p) { return p.range.contains(c.*p.value); }) &&
         std::ranges::all_of(region_parameters(), [&](const RegionParameter& p) { return p.range.contains(p.in(c)); });
}

void Settings::set(std::string_view key, std::string_view value) {
  const auto [entry, is_new] = numbers_.try_emplace(llvm::StringRef(key).lower());
  const std::string& setting = entry->first;
  if (!is_new) fail("'{}' is set twice", setting);
  if (value.empty()) fail("'{}' has no value", setting);
  if (setting == "name") {
    if (value.size() > kMaxNameLength) fail("a name has at most {} bytes", kMaxNameLength);
    name_ = value;
  } else if (setting == "base") {
    base_ = &find_configuration(value, built_in_);
  } else if (setting == "isa") {
    isa_ = find_named(built_in_, &Configuration::isa, value);
    if (isa_ == nullptr) fail("these tools do not know the instruction set '{}'", value);
  } else {
    entry->second = read_number(setting, value);
  }
}

Configuration Settings::finish() const {
  Configuration result = base_ != nullptr ? *base_ : isa_ != nullptr ? *isa_ : built_in_.front();
  if (isa_ != nullptr && isa_->isa != result.isa)
    fail("the base {} is no configuration of '{}'", result.name, isa_->isa);
  std::vector<std::string_view> missing;
  for (const Parameter& parameter : kParameters) {
    if (const auto number = numbers_.find(std::string(parameter.name)); number != numbers_.end()) {
      result.*parameter.value = number->second;
    } else if (base_ == nullptr) {
      missing.push_back(parameter.name);
    }
  }
  if (!missing.empty())
    fail("there is no value for {0}; to take the rest from {1}, set base={1}", join(missing, ", "), result.name);
  for (const RegionParameter& parameter : region_parameters()) {
    const auto number = numbers_.find(parameter.name);
    if (number == numbers_.end() || number->second == parameter.in(result)) continue;
    MemorySpeed speed = result.speed_of(parameter.region);
    speed.*parameter.value = number->second;
    result.own_speeds[static_cast<size_t>(parameter.region)] = speed;
  }

  const Configuration* namesake = find_named(built_in_, &Configuration::name, name_);
  result.name = namesake == nullptr || machine_difference(result, *namesake).empty() ? name_ : name_ + "-custom";
  return result;
}

const Configuration& find_configuration(std::string_view name, BuiltIn built_in) {
  if (name.empty()) return built_in.front();
  if (const Configuration* found = find_named(built_in, &Configuration::name, name)) return *found;
  fail("there is no CPU '{}'; the choices are {}", name,
       join(built_in, ", ", [](const Configuration& c) { return c.name; }));
}

bool names_file(const std::string& choice, BuiltIn built_in) {
  return !choice.empty() && find_named(built_in, &Configuration::name, choice) == nullptr;
}

std::string spell_configuration(const Configuration& configuration, BuiltIn built_in) {
  std::string text = spell_name(configuration.name);
  const auto namesake = std::ranges::find(built_in, configuration.name, &Configuration::name);
  if (namesake != built_in.end() && machine_difference(configuration, *namesake).empty()) return text;
  append(text, ", isa={}", spell_name(configuration.isa));
  for (const Parameter& parameter : kParameters)
    append(text, ", {}={}", parameter.name, configuration.*parameter.value);
  for (const RegionParameter& parameter : region_parameters()) {
    const int64_t value = parameter.in(configuration);
    if (value != configuration.bus_speed().*parameter.value) append(text, ", {}={}", parameter.name, value);
  }
  return text;
}

std::string machine_difference(const Configuration& built, const Configuration& wanted) {
  if (built.isa != wanted.isa) return format("the instruction set is '{}', not '{}'", built.isa, wanted.isa);
  for (const auto& [name, value, range] : kParameters) {
    if (built.*value != wanted.*value) return format("{} is {}, not {}", name, built.*value, wanted.*value);
  }
  if (built.own_speeds == wanted.own_speeds) return {};
  for (const RegionParameter& p : region_parameters()) {
    if (p.in(built) != p.in(wanted)) return format("{} is {}, not {}", p.name, p.in(built), p.in(wanted));
  }
  return {};
}

void require_machine(const Configuration& built, const Configuration& wanted, const std::string& path) {
  const std::string difference = machine_difference(built, wanted);
  if (!difference.empty()) fail_at(path, "built for {}, but {} was chosen: {}", built.name, wanted.name, difference);
}

}  // namespace npu::isa
