#include "runtime/device/serve.h"

#include <chrono>
#include <cstdio>
#include <thread>
#include <tuple>
#include <utility>

#include <llvm/ADT/ScopeExit.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/Program.h>

#include "runtime/device/device.h"
#include "support/base/text.h"

namespace npu::firmware {
namespace {

namespace sys = llvm::sys;
namespace fs = llvm::sys::fs;

constexpr int64_t kCyclesPerStep = 10'000;
constexpr std::chrono::microseconds kIdlePause(200);

bool holds(const SharedRam& ram, uint64_t address, uint64_t bytes) {
  return address >= ram.address && bytes <= ram.bytes && address - ram.address <= ram.bytes - bytes;
}

fs::mapped_file_region map(const SharedRam& ram) {
  const auto require = [&](std::error_code error) {
    if (error) fail_at(ram.path, "cannot share it as RAM: {}", error.message());
  };
  int file = -1;
  require(fs::openFileForReadWrite(ram.path, file, fs::CD_OpenAlways, fs::OF_None));
  const auto close = llvm::make_scope_exit([&] { std::ignore = fs::closeFile(file); });

  // A file of another size is no RAM of an earlier run, and must not be written over.
  fs::file_status status;
  require(fs::status(file, status));
  if (status.getSize() != 0 && status.getSize() != ram.bytes) {
    fail_at(ram.path, "it has {} bytes, but the RAM has {}; name a new file", status.getSize(), ram.bytes);
  }
  require(fs::resize_file(file, ram.bytes));
  std::error_code error;
  fs::mapped_file_region memory(file, fs::mapped_file_region::readwrite, ram.bytes, 0, error);
  require(error);
  return memory;
}

sys::ProcessInfo launch(std::span<const std::string> command) {
  const llvm::ErrorOr<std::string> path = sys::findProgramByName(command[0]);
  if (!path) fail("there is no program '{}'", one_line(command[0]));
  const std::vector<llvm::StringRef> arguments(command.begin(), command.end());
  std::string reason;
  const sys::ProcessInfo process = sys::ExecuteNoWait(*path, arguments, std::nullopt, {}, 0, &reason);
  if (process.Pid == sys::ProcessInfo::InvalidPid) fail("cannot run '{}': {}", one_line(command[0]), one_line(reason));
  return process;
}

bool is_running(const sys::ProcessInfo& process, std::string_view name) {
  std::string reason;
  const sys::ProcessInfo ended = sys::Wait(process, /*SecondsToWait=*/0, &reason);
  if (ended.Pid == sys::ProcessInfo::InvalidPid) return true;
  if (ended.ReturnCode == 0) return false;
  fail("'{}' failed: {}", one_line(name), reason.empty() ? format("its exit status is {}", ended.ReturnCode) : reason);
}

}  // namespace

void serve(const Configuration& configuration, const SharedRam& ram, std::span<const std::string> simulator,
           bool sanitize) {
  if (!holds(ram, ram.registers_address, kNpuRegisterBytes) || (ram.registers_address - ram.address) % 4 != 0) {
    fail("the registers must lie in the RAM, at a multiple of 4: they take {:#x} bytes from {:#x}",
         int{kNpuRegisterBytes}, ram.registers_address);
  }
  const fs::mapped_file_region memory = map(ram);
  const Bus bus = [&](uint64_t address, uint32_t bytes) {
    return holds(ram, address, bytes) ? reinterpret_cast<uint8_t*>(memory.data()) + (address - ram.address) : nullptr;
  };
  auto* registers = reinterpret_cast<uint32_t*>(bus(ram.registers_address, kNpuRegisterBytes));
  Device device(configuration, Registers(registers, Registers::extent), bus, sanitize);

  const sys::ProcessInfo process = launch(simulator);
  while (is_running(process, simulator[0])) {
    device.step(kCyclesPerStep);
    std::fputs(render(std::exchange(device.findings(), {}), "").c_str(), stderr);
    if (!device.has_work()) std::this_thread::sleep_for(kIdlePause);
  }
}

}  // namespace npu::firmware
