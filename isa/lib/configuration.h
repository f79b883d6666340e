// Configurations that are not built in. A file and the assembler's `.cpu` give the same settings:
//
//   base = pulse-1k                  .cpu small, base=pulse-1k, scratchpad_bytes=32KiB
//   scratchpad_bytes = 32 KiB
//
// npu-tblgen reads such files too, so nothing here uses an ISA's tables: the caller passes the built-in configurations,
// with the default first.
#pragma once

#include <map>
#include <span>
#include <string>
#include <string_view>

#include "support/data/tensor_type.h"
#include "support/executable/configuration.h"

namespace npu::isa {

struct Parameter {
  std::string_view name;
  int64_t Configuration::* value;
  Interval range;
};

constexpr Interval kLatencyRange = {0, 1 << 20};

constexpr Parameter kParameters[] = {
    {"array_size", &Configuration::array_size, {1, 1024}},
    {"scratchpad_bytes", &Configuration::scratchpad_bytes, {1, 32 << 20}},
    {"accumulator_bytes", &Configuration::accumulator_bytes, {1, 32 << 20}},
    {"bus_bytes", &Configuration::bus_bytes, {1, 1024}},
    {"latency_cycles", &Configuration::latency_cycles, kLatencyRange},
};

// Whether each value, also of each region, is in its range.
bool has_possible_values(const Configuration& configuration);

using BuiltIn = std::span<const Configuration>;

// Takes settings in any order. Its errors have no place: the caller knows where each setting was.
class Settings {
 public:
  Settings(BuiltIn built_in, std::string name) : built_in_(built_in), name_(std::move(name)) {}

  void set(std::string_view key, std::string_view value);

  // A built-in name always means the built-in values, so with any others the name gains "-custom".
  Configuration finish() const;

 private:
  BuiltIn built_in_;
  std::string name_;
  const Configuration* base_ = nullptr;
  const Configuration* isa_ = nullptr;      // The first configuration of that ISA.
  std::map<std::string, int64_t> numbers_;  // Has an entry for each key that was set, be it a number or not.
};

// An empty name gives the default. An unknown one is an error that lists the choices.
const Configuration& find_configuration(std::string_view name, BuiltIn built_in);

// `choice` is what follows `-mcpu=`. It is a built-in name if it can be, and otherwise a file.
bool names_file(const std::string& choice, BuiltIn built_in);
Configuration load_configuration(const std::string& choice, BuiltIn built_in);

// The operands of a `.cpu` that selects `configuration` with no file at hand.
std::string spell_configuration(const Configuration& configuration, BuiltIn built_in);

// "array_size is 16, not 8": the first thing that keeps code for `built` from running on `wanted`. Empty if nothing
// does; names and revisions do not count.
std::string machine_difference(const Configuration& built, const Configuration& wanted);

// Fails at `path`, which holds code for `built`, if there is such a difference.
void require_machine(const Configuration& built, const Configuration& wanted, const std::string& path);

}  // namespace npu::isa
