// Shares the samples of a batch among threads, so that the outcome is that of one thread taking them in order: the run
// ends at the first sample that fails or is stopped, and what later ones did counts for nothing.
#pragma once

#include <atomic>
#include <condition_variable>
#include <exception>
#include <mutex>
#include <optional>

namespace npu::emu {

class Turns {
 public:
  explicit Turns(int64_t samples) : end_(samples) {}

  // Nothing once all that count have been taken.
  std::optional<int64_t> take() {
    const int64_t sample = next_++;
    return counts(sample) ? std::optional(sample) : std::nullopt;
  }

  bool counts(int64_t sample) const { return sample < end_.load(std::memory_order_relaxed); }

  // Makes `sample` the last that counts, unless an earlier one is. `failure` is null if it was only stopped.
  void end_at(int64_t sample, const std::exception_ptr& failure) {
    const std::scoped_lock lock(mutex_);
    if (!counts(sample)) return;
    end_ = sample + 1;
    failure_ = failure;
    changed_.notify_all();
  }

  // Waits until all earlier samples have been passed, and says whether this one still counts.
  bool wait_for(int64_t sample) {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return passed_ == sample || !counts(sample); });
    return counts(sample);
  }

  // The sample whose turn it is.
  void pass() {
    const std::scoped_lock lock(mutex_);
    ++passed_;
    changed_.notify_all();
  }

  // Once the threads have ended.
  void throw_any_failure() const {
    if (failure_) std::rethrow_exception(failure_);
  }

 private:
  std::atomic<int64_t> next_ = 0;
  std::atomic<int64_t> end_;
  int64_t passed_ = 0;
  std::exception_ptr failure_;
  std::mutex mutex_;
  std::condition_variable changed_;
};

}  // namespace npu::emu
