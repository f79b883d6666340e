// The machine that a program was built for. Objects and executables carry it, and tools refuse to mix two.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>

namespace npu {

// What a program keeps in global memory. A board may put each in a memory of another speed.
enum class GlobalRegion : uint8_t { Constants, Arena, State, Inputs, Outputs };
constexpr size_t kGlobalRegionCount = 5;

struct MemorySpeed {
  int64_t beat_cycles = 1;  // For so long each beat holds the bus.
  int64_t latency_cycles = 0;

  bool operator==(const MemorySpeed&) const = default;
};

struct Configuration {
  std::string isa;        // "pulse".
  uint32_t revision = 0;  // Encodings are only ever added, so a program of an older revision still runs.
  std::string name;       // "pulse-256".

  int64_t array_size = 0;  // N: the systolic array is N x N, and the vector engine has N lanes.
  int64_t scratchpad_bytes = 0;
  int64_t accumulator_bytes = 0;
  int64_t bus_bytes = 0;  // In each cycle.
  int64_t latency_cycles = 0;
  std::array<std::optional<MemorySpeed>, kGlobalRegionCount> own_speeds;  // Of the regions that differ from the bus.

  MemorySpeed bus_speed() const { return {1, latency_cycles}; }
  MemorySpeed speed_of(GlobalRegion region) const {
    return own_speeds[static_cast<size_t>(region)].value_or(bus_speed());
  }
  // What the bus can move to or from the region during its latency.
  int64_t bytes_in_flight(GlobalRegion region) const {
    return speed_of(region).latency_cycles * bus_bytes / speed_of(region).beat_cycles;
  }

  bool has_own_speeds() const { return own_speeds != decltype(own_speeds)(); }

  bool operator==(const Configuration&) const = default;
};

}  // namespace npu
