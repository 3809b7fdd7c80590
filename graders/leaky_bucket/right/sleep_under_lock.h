// The mutex is the queue: whoever holds it sleeps out the rest of the interval. A mutex does not
// promise to go to the thread that has waited longest.
//
// Breaks: L7

#ifndef GRADERS_LEAKY_BUCKET_RIGHT_SLEEP_UNDER_LOCK_H_
#define GRADERS_LEAKY_BUCKET_RIGHT_SLEEP_UNDER_LOCK_H_

#include <chrono>
#include <mutex>
#include <thread>

namespace kata {

class LeakyBucket {
 public:
  explicit LeakyBucket(std::chrono::nanoseconds interval) : interval_(interval) {}

  void Acquire() {
    const std::lock_guard lock(mu_);
    std::this_thread::sleep_until(next_);
    next_ = Clock::now() + interval_;
  }

  void Stop() {}

 private:
  using Clock = std::chrono::steady_clock;

  const std::chrono::nanoseconds interval_;
  std::mutex mu_;
  Clock::time_point next_ = Clock::now();
};

}  // namespace kata

#endif  // GRADERS_LEAKY_BUCKET_RIGHT_SLEEP_UNDER_LOCK_H_
