#include "runtime/host/highway/team.h"

namespace npu::runtime {
namespace {

constexpr int kSpins = 1 << 19;  // About a tenth of a millisecond.

}  // namespace

Team::Team(int threads) {
  for (int part = 1; part < threads; ++part) helpers_.push_back(std::make_unique<Helper>(part));
}

void Team::run(highway::Work* work, void* context, int parts) {
  for (int part = 1; part < parts; ++part) helpers_[part - 1]->offer(work, context);
  work(context, 0);
  for (int part = 1; part < parts; ++part) helpers_[part - 1]->finish();
}

Team::Helper::Helper(int part) : part_(part), thread_([this] { serve(); }) {}

Team::Helper::~Helper() {
  phase_ = Phase::Dismissed;
  phase_.notify_one();
}

void Team::Helper::offer(highway::Work* work, void* context) {
  work_ = work;
  context_ = context;
  phase_ = Phase::Offered;
  phase_.notify_one();
}

void Team::Helper::finish() {
  if (claim()) return;
  for (int spins = 0; phase_ != Phase::Idle; ++spins) {
    if (spins >= kSpins) std::this_thread::yield();
  }
}

// Does the part, if it is still on offer.
bool Team::Helper::claim() {
  Phase offered = Phase::Offered;
  if (phase_ != offered || !phase_.compare_exchange_strong(offered, Phase::Working)) return false;
  work_(context_, part_);
  phase_.store(Phase::Idle, std::memory_order_release);
  return true;
}

void Team::Helper::serve() {
  for (int spins = 0; phase_ != Phase::Dismissed; ++spins) {
    if (claim()) spins = 0;
    if (spins < kSpins) continue;
    if (const Phase phase = phase_; phase == Phase::Idle || phase == Phase::Working) phase_.wait(phase);
    spins = 0;
  }
}

}  // namespace npu::runtime
