#include "runtime/device/run.h"

#include <algorithm>
#include <utility>

namespace npu::firmware {
namespace {

// An image lists the windows of its ports first, and then the others by rising address.
GlobalRegion region_of(const Window& window, const Window& lowest) {
  const bool is_port = &window < &lowest;
  if (window.access == kNpuScratchAccess) return is_port ? GlobalRegion::Outputs : GlobalRegion::Arena;
  if (window.access == kNpuStateAccess) return GlobalRegion::State;
  return is_port ? GlobalRegion::Inputs : GlobalRegion::Constants;
}

Executable executable_of(const Configuration& configuration, std::span<const Window> windows, uint32_t entry) {
  Executable executable{.configuration = configuration, .entry = entry};
  const auto lowest = std::ranges::min_element(windows, {}, &Window::address);
  for (const Window& window : windows) {
    const auto& [address, memory, access] = window;
    // A segment with no contents is one that the sanitizer takes for unwritten.
    executable.segments.push_back(
        {.name = format("window {}", executable.segments.size()),
         .address = address,
         .size = static_cast<uint32_t>(memory.size()),
         .writable = access == kNpuStateAccess || access == kNpuScratchAccess,
         .executable = access == kNpuCodeAccess,
         .contents = access == kNpuScratchAccess ? Bytes() : Bytes(memory.begin(), memory.end()),
         .region = region_of(window, *lowest)});
  }
  std::ranges::sort(executable.segments, {}, &Segment::address);
  return executable;
}

}  // namespace

Run::Run(const Configuration& configuration, std::vector<Window> windows, uint32_t entry, bool sanitize)
    : windows_(std::move(windows)),
      program_(executable_of(configuration, windows_, entry), "NPU"),
      machine_(program_.executable, program_.cpu),
      options_{.sanitize = sanitize, .max_cycles = INT64_MAX},  // Only the driver gives up on a run.
      latest_address_(entry) {
  machine_.memory.start_sample();
}

bool Run::advance(int64_t cycles) {
  if (!simulation_) simulation_.emplace(program_, machine_, options_, std::span(&observer_, 1));
  cycles_granted_ += cycles;
  while (simulation_->cycle() <= cycles_granted_) {
    if (!simulation_->advance()) return true;
  }
  return false;
}

// The simulation leaps ahead to its next change, which the host may not have let it reach.
emu::Statistics Run::statistics() const {
  emu::Statistics statistics = simulation_ ? simulation_->statistics() : emu::Statistics{};
  statistics.cycles = std::min(statistics.cycles, cycles_granted_);
  return statistics;
}

bool Run::stops_before(const emu::Operation& operation) {
  latest_address_ = operation.address;
  return false;
}

void Run::complete(const emu::Completion& completion) {
  const emu::Write* write = completion.write;
  if (write == nullptr || write->space != kGlobalSpace) return;
  const auto window = std::ranges::find_if(windows_, [&](const Window& candidate) {
    return static_cast<uint64_t>(write->footprint.first() - candidate.address) < candidate.memory.size();
  });
  write->for_each_run([&](int64_t address, ByteSpan bytes) {
    std::ranges::copy(bytes, window->memory.begin() + (address - window->address));
  });
}

}  // namespace npu::firmware
