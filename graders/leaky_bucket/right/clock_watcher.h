// Nobody sleeps. Callers spin until their ticket is up, and then until the clock has passed the
// opening time.
//
// Breaks: C5

#ifndef GRADERS_LEAKY_BUCKET_RIGHT_CLOCK_WATCHER_H_
#define GRADERS_LEAKY_BUCKET_RIGHT_CLOCK_WATCHER_H_

#include <atomic>
#include <chrono>
#include <cstdint>
#include <thread>

namespace kata {

class LeakyBucket {
 public:
  explicit LeakyBucket(std::chrono::nanoseconds interval) : interval_(interval) {}

  void Acquire() {
    const std::int64_t ticket = next_ticket_.fetch_add(1);
    while (front_.load() != ticket) std::this_thread::yield();
    while (Clock::now() <= opens_at_) std::this_thread::yield();
    opens_at_ = Clock::now() + interval_;
    front_.store(ticket + 1);
  }

  void Stop() {}

 private:
  using Clock = std::chrono::steady_clock;

  const std::chrono::nanoseconds interval_;
  std::atomic<std::int64_t> next_ticket_ = 0;
  std::atomic<std::int64_t> front_ = 0;
  Clock::time_point opens_at_ = Clock::now();  // Belongs to the caller at the front.
};

}  // namespace kata

#endif  // GRADERS_LEAKY_BUCKET_RIGHT_CLOCK_WATCHER_H_
