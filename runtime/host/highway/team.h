// Threads that share the parts of a step. A step may last only microseconds, so a helper spins for a while before it
// sleeps. The leader takes back any part whose helper has not begun it, so one that has no core holds nobody up.
#pragma once

#include <atomic>
#include <memory>
#include <thread>
#include <vector>

#include "codegen/highway/kernels/program.h"

namespace npu::runtime {

class Team {
 public:
  explicit Team(int threads);  // The caller's is one of them.

  // There can be no more parts than threads. Each part goes to the same thread every time, which has its data cached.
  void run(highway::Work* work, void* context, int parts);

 private:
  class alignas(highway::kAlignment) Helper {
   public:
    explicit Helper(int part);
    Helper(const Helper&) = delete;
    Helper& operator=(const Helper&) = delete;
    ~Helper();

    void offer(highway::Work* work, void* context);
    void finish();

   private:
    enum class Phase { Idle, Offered, Working, Dismissed };

    void serve();
    bool claim();

    std::atomic<Phase> phase_ = Phase::Idle;
    highway::Work* work_ = nullptr;
    void* context_ = nullptr;
    int part_;
    std::jthread thread_;
  };

  std::vector<std::unique_ptr<Helper>> helpers_;
};

}  // namespace npu::runtime
