// A turnstile on absl::Mutex, with no thread. Callers line up by ticket, and only the one at the
// front watches the time. It counts from the moment when the caller before it really left, so a
// late wake-up delays the whole line, where with reserved slots it would shorten the next gap.
//
// Invariant: only the holder of ticket front_ is between WaitForFront and Leave.

#ifndef SOLUTIONS_LEAKY_BUCKET_ALTERNATIVES_ABSL_TURNSTILE_H_
#define SOLUTIONS_LEAKY_BUCKET_ALTERNATIVES_ABSL_TURNSTILE_H_

#include <chrono>
#include <cstdint>
#include <thread>

#include "absl/base/thread_annotations.h"
#include "absl/synchronization/mutex.h"

namespace kata {

class LeakyBucket {
 public:
  explicit LeakyBucket(std::chrono::nanoseconds interval) : interval_(interval) {}

  void Acquire() ABSL_LOCKS_EXCLUDED(mu_) {
    // Sleeps unlocked, so that later callers can draw their tickets as they come (L7).
    std::this_thread::sleep_until(WaitForFront());
    Leave();
  }

  void Stop() {}

 private:
  using Clock = std::chrono::steady_clock;

  // Returns the moment from which the caller may leave.
  Clock::time_point WaitForFront() ABSL_LOCKS_EXCLUDED(mu_) {
    const absl::MutexLock lock(&mu_);
    const std::int64_t ticket = next_ticket_++;
    const auto at_front = [&]() ABSL_SHARED_LOCKS_REQUIRED(mu_) { return front_ == ticket; };
    // The mutex tries the condition at each unlock, so there is no signal to forget (C1).
    mu_.Await(absl::Condition(&at_front));
    return opens_at_;
  }

  void Leave() ABSL_LOCKS_EXCLUDED(mu_) {
    // Both in one critical section, or the next caller could see the old opening time (L4).
    const absl::MutexLock lock(&mu_);
    ++front_;
    opens_at_ = Clock::now() + interval_;
  }

  const std::chrono::nanoseconds interval_;
  absl::Mutex mu_;
  std::int64_t next_ticket_ ABSL_GUARDED_BY(mu_) = 0;
  std::int64_t front_ ABSL_GUARDED_BY(mu_) = 0;
  Clock::time_point opens_at_ ABSL_GUARDED_BY(mu_) = Clock::now();
};

}  // namespace kata

#endif  // SOLUTIONS_LEAKY_BUCKET_ALTERNATIVES_ABSL_TURNSTILE_H_
