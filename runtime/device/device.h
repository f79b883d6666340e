// The emulator behind the NPU's registers. The registers are plain memory, which the device looks at each time it is
// given some cycles. So the driver may be in this thread, or in another process that maps the same memory.
#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "runtime/driver/npu_registers.h"
#include "support/base/diagnostic.h"
#include "support/executable/configuration.h"

namespace npu::firmware {

class Run;
struct Window;

using Registers = std::span<uint32_t, kNpuRegisterBytes / sizeof(uint32_t)>;

// The host's memory at an address; null unless the NPU reaches all of it.
using Bus = std::function<uint8_t*(uint64_t address, uint32_t bytes)>;

class Device {
 public:
  Device(Configuration configuration, Registers registers, Bus bus, bool sanitize);
  ~Device();

  // Obeys the command that waits, if any, and lets time pass.
  void step(int64_t cycles);

  // False too if the program has hung, since time then changes nothing.
  bool has_work() const { return run_ != nullptr; }
  bool interrupts() const;

  // What no register can tell: the emulator's own words on the latest run's fault or hang.
  std::vector<Diagnostic>& findings() { return findings_; }

 private:
  std::atomic_ref<uint32_t> at(uint32_t offset) const { return std::atomic_ref(registers_[offset / sizeof(uint32_t)]); }
  void write_counter(uint32_t offset, int64_t value);

  void obey(uint32_t command);
  void start();
  std::vector<Window> read_windows() const;
  void advance(int64_t cycles);
  void end_run(NpuRunStatus status, NpuCause cause, uint32_t address);

  Configuration configuration_;
  Registers registers_;
  Bus bus_;
  bool sanitize_;
  std::unique_ptr<Run> run_;
  std::vector<Diagnostic> findings_;
};

}  // namespace npu::firmware
