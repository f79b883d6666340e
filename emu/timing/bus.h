// The bus that the transfer engines share. It carries one beat a cycle. Among those that want it, the highest priority
// wins each beat, and equals take turns beat by beat. Between two changes that is a fixed rotation, so any stretch of
// time is worked out in one step.
#pragma once

#include <limits>
#include <vector>

#include "isa/lib/description.h"

namespace npu::emu {

constexpr int64_t kNever = std::numeric_limits<int64_t>::max();

class Bus {
 public:
  explicit Bus(size_t engine_count) : claims_(engine_count) {}

  void claim(isa::EngineId engine, int64_t cycle, int64_t beats, int64_t priority);
  bool is_claimed_by(isa::EngineId engine) const { return claims_[engine].beats > 0; }

  // When the next claim will have had all its beats; `kNever` if there is none.
  int64_t next_release() const { return next_release_; }

  // Here and in `claim`, `cycle` is no later than `next_release()`.
  void advance_to(int64_t cycle);

 private:
  struct Claim {
    int64_t beats = 0;
    int64_t priority = 0;
  };

  void arrange_turns();

  std::vector<Claim> claims_;  // By engine.
  std::vector<size_t> turns_;  // The engines that share the coming beats, in order.
  size_t last_served_ = isa::kScalarUnit;
  int64_t now_ = 0;
  int64_t next_release_ = kNever;
};

}  // namespace npu::emu
