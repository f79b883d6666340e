#include "support/base/progress.h"

#include <chrono>
#include <condition_variable>
#include <cstdio>
#include <mutex>

#include <llvm/Support/Process.h>

#include "support/base/format.h"
#include "support/base/text.h"

namespace npu {
namespace {

using namespace std::chrono_literals;

constexpr int64_t kBarWidth = 20;

std::atomic_flag is_terminal_taken;

// Line wrap is off meanwhile, since a line that wrapped could not be wiped.
void replace_line(std::string_view text) { std::fputs(format("\r\033[K\033[?7l{}\033[?7h", text).c_str(), stderr); }

}  // namespace

std::string describe_progress(const Workload& work, int64_t done, double seconds) {
  if (work.total == 0 || done == 0) return format("{}, {:.0f} s", one_line(work.activity), seconds);
  const double share = static_cast<double>(done) / static_cast<double>(work.total);
  return format("{} [{:<{}}] {}% of {} {}, {:.0f} s left", one_line(work.activity),
                std::string(done * kBarWidth / work.total, '#'), kBarWidth, 100 * done / work.total, work.total,
                work.unit, seconds / share - seconds);
}

ProgressLine::ProgressLine(std::string activity, int64_t total, std::string unit)
    : work_{std::move(activity), total, std::move(unit)} {
  if (!llvm::sys::Process::StandardErrIsDisplayed() || is_terminal_taken.test_and_set()) return;
  painter_ = std::jthread([this](const std::stop_token& stop) {
    draw_until(stop);
    is_terminal_taken.clear();
  });
}

void ProgressLine::draw_until(const std::stop_token& stop) const {
  const auto start = std::chrono::steady_clock::now();
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any alarm;
  const auto sleeps_through = [&](std::chrono::milliseconds time) {
    return !alarm.wait_for(lock, stop, time, [&] { return stop.stop_requested(); });
  };

  if (!sleeps_through(1s)) return;
  int64_t shown = 0;
  do {
    const int64_t done = done_;
    const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
    // Between two steps, the estimate would only climb.
    if (done == 0 || done != shown) replace_line(describe_progress(work_, done, elapsed.count()));
    shown = done;
  } while (sleeps_through(250ms));
  replace_line("");
}

}  // namespace npu
