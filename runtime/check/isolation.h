// Wrong code may crash, hang, or spoil the memory around it. So a target is tried in a child process, which leaves its
// verdict so far where the parent can read it, however the child ends.
#pragma once

#include <functional>
#include <span>

#include "runtime/check/verdict.h"

namespace npu::runtime {

// What a child can ask of its parent. Outside a child, both do nothing.
class Isolation {
 public:
  Isolation() = default;
  explicit Isolation(std::span<uint8_t> shared) : shared_(shared) {}

  void save(Verdict& so_far) const;

  // From now on, the process has hung once it has used this much processor time.
  void allow(double seconds) const;

 private:
  std::span<uint8_t> shared_;
};

// Lets `action` fill in the verdict in a child. A crash or a hang adds an error to what was last saved.
void isolate(Verdict& verdict, const std::function<void(const Isolation&)>& action);

}  // namespace npu::runtime
