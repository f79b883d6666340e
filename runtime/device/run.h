// One run of the emulated NPU, on memory that belongs to its host. The windows become the segments of an executable, so
// the emulator runs and checks it like any other. Each write then goes out to the host as its instruction completes.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "emu/simulation.h"
#include "runtime/driver/npu_registers.h"

namespace npu::firmware {

struct Window {
  uint32_t address = 0;
  std::span<uint8_t> memory;
  NpuAccess access = kNpuReadAccess;
};

class Run : private emu::Observer {
 public:
  Run(const Configuration& configuration, std::vector<Window> windows, uint32_t entry, bool sanitize);

  // Lets time pass, and says whether the program has ended. Throws an `emu::Fault`.
  bool advance(int64_t cycles);

  const emu::Program& program() const { return program_; }
  uint32_t latest_address() const { return latest_address_; }
  emu::Statistics statistics() const;

 private:
  bool stops_before(const emu::Operation& operation) override;
  void complete(const emu::Completion& completion) override;

  std::vector<Window> windows_;
  emu::Program program_;
  emu::Machine machine_;
  emu::Options options_;
  emu::Observer* observer_ = this;
  std::optional<emu::Simulation> simulation_;
  uint32_t latest_address_;  // That the scalar unit came to.
  int64_t cycles_granted_ = 0;
};

}  // namespace npu::firmware
