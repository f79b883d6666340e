#include "runtime/device/npu_emulated_board.h"

#include <array>
#include <cstdio>

#include "isa/lib/configuration.h"
#include "isa/lib/cpu.h"
#include "runtime/device/device.h"
#include "runtime/driver/npu_driver.h"

namespace npu::firmware {
namespace {

constexpr int64_t kCyclesPerMicrosecond = 100;
constexpr int kTickMicroseconds = 1000;
constexpr std::string_view kName = "npu_emulated_board";

// The NPU and the application have one address space, as on a microcontroller.
uint8_t* own_memory(uint64_t address, uint32_t /*bytes*/) {
  return reinterpret_cast<uint8_t*>(address);  // NOLINT(performance-no-int-to-ptr)
}

struct EmulatedBoard {
  explicit EmulatedBoard(const Configuration& configuration)
      : device(configuration, registers, own_memory, /*sanitize=*/true) {}

  // Says whether an interrupt was taken.
  bool pass_microsecond() {
    ++microseconds;
    device.step(kCyclesPerMicrosecond);
    if (handler == nullptr || is_in_handler || !device.interrupts()) return false;
    is_in_handler = true;
    handler(argument);
    is_in_handler = false;
    return true;
  }

  NpuBoard hooks{};
  std::array<uint32_t, Registers::extent> registers{};
  Device device;
  uint32_t microseconds = 0;
  void (*handler)(void*) = nullptr;
  void* argument = nullptr;
  bool is_in_handler = false;
  std::string message;
};

EmulatedBoard& board_of(void* context) { return *static_cast<EmulatedBoard*>(context); }

// An exception cannot pass through the driver's C, so one that a hook meets ends the process, as a bus error would.
uint32_t read_register(void* context, uint32_t offset) noexcept {
  if (offset == kNpuCommandRegister) board_of(context).pass_microsecond();
  return board_of(context).registers.at(offset / sizeof(uint32_t));
}

void write_register(void* context, uint32_t offset, uint32_t value) noexcept {
  board_of(context).registers.at(offset / sizeof(uint32_t)) = value;
}

uint32_t microseconds(void* context) { return board_of(context).microseconds; }

void wait_for_interrupt(void* context) noexcept {
  for (int waited = 0; waited < kTickMicroseconds; ++waited) {
    if (board_of(context).pass_microsecond()) return;
  }
}

}  // namespace
}  // namespace npu::firmware

using npu::firmware::board_of;

NpuBoard* npu_emulated_board_create(const char* cpu) {
  using namespace npu::firmware;
  try {
    auto* board =
        new EmulatedBoard(npu::isa::load_configuration(cpu != nullptr ? cpu : "", npu::isa::built_in_configurations()));
    board->hooks = {board, read_register, write_register, microseconds};
    return &board->hooks;
  } catch (const npu::Error& error) {
    std::fputs(npu::render(error.diagnostics(), kName).c_str(), stderr);
    return nullptr;
  }
}

void npu_emulated_board_destroy(NpuBoard* board) {
  if (board != nullptr) delete &board_of(board->context);
}

void npu_emulated_board_connect(NpuBoard* board, void (*handler)(void*), void* argument) {
  if (board == nullptr) return;
  board_of(board->context).handler = handler;
  board_of(board->context).argument = argument;
  board->wait_for_interrupt = npu::firmware::wait_for_interrupt;
}

const char* npu_emulated_board_message(NpuBoard* board) {
  if (board == nullptr) return "";
  auto& emulated = board_of(board->context);
  emulated.message = npu::render(emulated.device.findings(), npu::firmware::kName);
  return emulated.message.c_str();
}
