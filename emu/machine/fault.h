// What stops a program. A fault knows instructions only by address; the emulator adds their text and their source.
#pragma once

#include <cstdint>
#include <exception>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "support/base/diagnostic.h"

namespace npu::emu {

struct Remark {
  Severity severity = Severity::Error;
  std::optional<uint32_t> instruction;
  std::string text;
};

// The manual's kinds of fault; then a hang, and what only an emulator stops for.
enum class Cause : uint8_t { IllegalInstruction, Address, Misalignment, ReadOnly, ControlFlow, Deadlock, Emulator };

struct Fault : std::exception {
  explicit Fault(std::vector<Remark> all, Cause why = Cause::Emulator)
      : remarks(std::move(all)), cause(why), instruction(remarks.front().instruction) {}

  std::vector<Remark> remarks;
  Cause cause;
  std::optional<uint32_t> instruction;  // That `cause` is about, whatever remarks are later put in front.
};

template <typename... Args>
[[noreturn]] void trap(Cause cause, uint32_t instruction, fmt::format_string<Args...> pattern, Args&&... arguments) {
  throw Fault({{Severity::Error, instruction, npu::format(pattern, std::forward<Args>(arguments)...)}}, cause);
}

template <typename... Args>
[[noreturn]] void trap(uint32_t instruction, fmt::format_string<Args...> pattern, Args&&... arguments) {
  trap(Cause::Emulator, instruction, pattern, std::forward<Args>(arguments)...);
}

}  // namespace npu::emu
