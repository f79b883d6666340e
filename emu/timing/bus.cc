#include "emu/timing/bus.h"

#include <algorithm>

namespace npu::emu {

void Bus::claim(isa::EngineId engine, int64_t cycle, int64_t beats, int64_t priority) {
  advance_to(cycle);
  claims_[engine] = {beats, priority};
  arrange_turns();
}

void Bus::advance_to(int64_t cycle) {
  const int64_t beats = cycle - now_;
  const int64_t sharers = std::ssize(turns_);
  now_ = cycle;
  if (beats == 0 || sharers == 0) return;
  for (int64_t turn = 0; turn < sharers; ++turn) claims_[turns_[turn]].beats -= ceil_div(beats - turn, sharers);
  last_served_ = turns_[(beats - 1) % sharers];
  arrange_turns();
}

void Bus::arrange_turns() {
  turns_.clear();
  for (size_t step = 0, engine = last_served_; step < claims_.size(); ++step) {
    if (++engine == claims_.size()) engine = 0;
    if (claims_[engine].beats == 0) continue;
    if (!turns_.empty() && claims_[engine].priority > claims_[turns_[0]].priority) turns_.clear();
    if (turns_.empty() || claims_[engine].priority == claims_[turns_[0]].priority) turns_.push_back(engine);
  }
  next_release_ = kNever;
  for (int64_t turn = 0; turn < std::ssize(turns_); ++turn) {
    next_release_ = std::min(next_release_, now_ + (claims_[turns_[turn]].beats - 1) * std::ssize(turns_) + turn + 1);
  }
}

}  // namespace npu::emu
