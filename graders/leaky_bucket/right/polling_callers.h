// Each caller asks once a millisecond whether the interval is over, and the first to ask passes.
//
// Breaks: L7 C5

#ifndef GRADERS_LEAKY_BUCKET_RIGHT_POLLING_CALLERS_H_
#define GRADERS_LEAKY_BUCKET_RIGHT_POLLING_CALLERS_H_

#include <chrono>
#include <mutex>
#include <thread>

namespace kata {

class LeakyBucket {
 public:
  explicit LeakyBucket(std::chrono::nanoseconds interval) : interval_(interval) {}

  void Acquire() {
    while (!TryAcquire()) std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }

  void Stop() {}

 private:
  using Clock = std::chrono::steady_clock;

  bool TryAcquire() {
    const std::lock_guard lock(mu_);
    if (Clock::now() - last_ < interval_) return false;
    last_ = Clock::now();
    return true;
  }

  const std::chrono::nanoseconds interval_;
  std::mutex mu_;
  Clock::time_point last_ = Clock::now();
};

}  // namespace kata

#endif  // GRADERS_LEAKY_BUCKET_RIGHT_POLLING_CALLERS_H_
