// A token bucket, for comparison: a sound rate limiter, but not the one that this kata asks for. It
// earns a token per interval, holds up to three, and starts full. It keeps the same average rate as
// a leaky bucket, and lets saved tokens out together. The class has the kata's name so that the
// grader can show the difference.
//
// Breaks: L2 L3 L4 L8

#ifndef SOLUTIONS_LEAKY_BUCKET_ALTERNATIVES_TOKEN_BUCKET_H_
#define SOLUTIONS_LEAKY_BUCKET_ALTERNATIVES_TOKEN_BUCKET_H_

#include <algorithm>
#include <chrono>
#include <mutex>
#include <thread>

namespace kata {

class LeakyBucket {
 public:
  explicit LeakyBucket(std::chrono::nanoseconds interval) : interval_(interval) {}

  void Acquire() { std::this_thread::sleep_until(TakeToken()); }

  void Stop() {}

 private:
  using Clock = std::chrono::steady_clock;
  static constexpr int kCapacity = 3;

  // Returns the moment by which the token has been earned.
  Clock::time_point TakeToken() {
    const std::lock_guard lock(mu_);
    const Clock::time_point now = Clock::now();
    credit_ = std::min(credit_ + (now - counted_at_), kCapacity * interval_);
    counted_at_ = now;
    credit_ -= interval_;
    return now - credit_;
  }

  const std::chrono::nanoseconds interval_;
  std::mutex mu_;  // Guards the members below.
  // Tokens as time, one interval each, so that no fraction is lost. Negative while callers wait.
  std::chrono::nanoseconds credit_ = kCapacity * interval_;
  Clock::time_point counted_at_ = Clock::now();
};

}  // namespace kata

#endif  // SOLUTIONS_LEAKY_BUCKET_ALTERNATIVES_TOKEN_BUCKET_H_
