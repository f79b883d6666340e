#include "runtime/device/device.h"

#include <algorithm>
#include <utility>

#include "emu/view/describe.h"
#include "isa/pulse/operations.h"
#include "runtime/device/run.h"
#include "runtime/image/image.h"

namespace npu::firmware {
namespace {

NpuCause cause_of(emu::Cause cause) {
  switch (cause) {
    case emu::Cause::IllegalInstruction:
      return kNpuInstructionFault;
    case emu::Cause::Address:
      return kNpuAddressFault;
    case emu::Cause::Misalignment:
      return kNpuAlignmentFault;
    case emu::Cause::ReadOnly:
      return kNpuWriteFault;
    case emu::Cause::ControlFlow:
      return kNpuControlFault;
    case emu::Cause::Deadlock:
      return kNpuNoFault;
    case emu::Cause::Emulator:
      return kNpuEmulatorFault;
  }
  unreachable();
}

bool overlap(const Window& a, const Window& b) {
  return a.address < b.address + b.memory.size() && b.address < a.address + a.memory.size();
}

}  // namespace

Device::Device(Configuration configuration, Registers registers, Bus bus, bool sanitize)
    : configuration_(std::move(configuration)), registers_(registers), bus_(std::move(bus)), sanitize_(sanitize) {
  if (configuration_.isa != pulse::kIsa.name) fail("there is no emulated device for '{}'", configuration_.isa);
  const NpuMachine machine = machine_of(configuration_);
  std::ranges::fill(registers_, 0);
  at(kNpuIdentityRegister) = kNpuIdentity;
  at(kNpuIsaRegister) = machine.isa;
  at(kNpuRevisionRegister) = machine.revision;
  at(kNpuArraySizeRegister) = machine.array_size;
  at(kNpuScratchpadRegister) = machine.scratchpad_bytes;
  at(kNpuAccumulatorRegister) = machine.accumulator_bytes;
  at(kNpuBusRegister) = machine.bus_bytes;
  at(kNpuLatencyRegister) = machine.latency_cycles;
}

Device::~Device() = default;

void Device::step(int64_t cycles) {
  if (uint32_t command = at(kNpuCommandRegister); command != 0) {
    obey(command);
    // If the host has written another by now, that one must stay.
    at(kNpuCommandRegister).compare_exchange_strong(command, 0);
  }
  if (run_) advance(cycles);
}

bool Device::interrupts() const {
  const uint32_t status = at(kNpuStatusRegister);
  const bool has_ended = at(kNpuCommandRegister) == 0 && (status == kNpuDone || status == kNpuFaulted);
  return has_ended && at(kNpuInterruptRegister) == 1;
}

void Device::write_counter(uint32_t offset, int64_t value) {
  at(offset) = static_cast<uint32_t>(value);
  at(offset + sizeof(uint32_t)) = static_cast<uint32_t>(value >> 32);
}

void Device::obey(uint32_t command) {
  if (command == kNpuStart) start();
  if (command != kNpuReset) return;
  if (run_) return end_run(kNpuIdle, kNpuNoFault, run_->latest_address());
  at(kNpuStatusRegister) = kNpuIdle;
}

void Device::start() {
  const uint32_t entry = at(kNpuEntryRegister);
  run_.reset();
  findings_.clear();
  at(kNpuStatusRegister) = kNpuRunning;
  try {
    run_ = std::make_unique<Run>(configuration_, read_windows(), entry, sanitize_);
  } catch (const Error& error) {
    findings_ = error.diagnostics();
    end_run(kNpuFaulted, kNpuBusFault, entry);
  }
}

std::vector<Window> Device::read_windows() const {
  const uint32_t count = at(kNpuWindowCountRegister);
  if (count > kNpuMaxWindows) fail_at("NPU", "{} windows are in use, but there are {}", count, int{kNpuMaxWindows});
  std::vector<Window> windows;
  for (uint32_t index = 0; index < count; ++index) {
    const auto field = [&](uint32_t offset) -> uint32_t {
      return at(kNpuWindowsRegister + index * kNpuWindowStride + offset);
    };
    const uint32_t address = field(kNpuWindowAddress);
    const uint32_t bytes = field(kNpuWindowBytes);
    const uint32_t access = field(kNpuWindowAccess);
    if (bytes == 0 || bytes - 1 > UINT32_MAX - address || access > kNpuScratchAccess) {
      fail_at("NPU", "window {} is malformed", index);
    }
    const uint64_t base = uint64_t{field(kNpuWindowBase + sizeof(uint32_t))} << 32 | field(kNpuWindowBase);
    uint8_t* memory = bus_(base, bytes);
    if (memory == nullptr) {
      fail_at("NPU", "window {} is at {:#x}..{:#x}, which is not all in shared memory", index, base, base + bytes - 1);
    }
    const Window window{address, {memory, bytes}, static_cast<NpuAccess>(access)};
    if (std::ranges::any_of(windows, [&](const Window& other) { return overlap(window, other); })) {
      fail_at("NPU", "window {} overlaps an earlier one", index);
    }
    windows.push_back(window);
  }
  return windows;
}

void Device::advance(int64_t cycles) {
  try {
    if (run_->advance(cycles)) end_run(kNpuDone, kNpuNoFault, run_->latest_address());
  } catch (const emu::Fault& fault) {
    findings_ = to_diagnostics(run_->program(), fault);
    // Hardware cannot tell a deadlock from a long run, so the driver must find it by its timeout.
    end_run(fault.cause == emu::Cause::Deadlock ? kNpuRunning : kNpuFaulted, cause_of(fault.cause),
            fault.instruction.value_or(run_->latest_address()));
  }
}

// The status comes last, since the host may act on it at once.
void Device::end_run(NpuRunStatus status, NpuCause cause, uint32_t address) {
  emu::Statistics statistics = run_ ? run_->statistics() : emu::Statistics{};
  run_.reset();
  statistics.engines.resize(kNpuEngineCount);
  write_counter(kNpuCyclesRegister, statistics.cycles);
  for (uint32_t engine = 0; engine < kNpuEngineCount; ++engine) {
    write_counter(kNpuBusyCyclesRegister + engine * sizeof(int64_t), statistics.engines[engine].busy_cycles);
  }
  at(kNpuCauseRegister) = cause;
  at(kNpuAddressRegister) = address;
  at(kNpuStatusRegister) = status;
}

}  // namespace npu::firmware
