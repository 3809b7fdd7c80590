// Callers poll Abseil's clock ten times an interval, and one passes as soon as four fifths of an
// interval are over, which the required rules allow. Written from the statement alone.
//
// Breaks: L7 L8 C5

#ifndef GRADERS_LEAKY_BUCKET_RIGHT_HASTY_POLLING_H_
#define GRADERS_LEAKY_BUCKET_RIGHT_HASTY_POLLING_H_

#include <chrono>

#include "absl/synchronization/mutex.h"
#include "absl/time/clock.h"
#include "absl/time/time.h"

namespace kata {

class LeakyBucket {
 public:
  explicit LeakyBucket(std::chrono::nanoseconds interval) : interval_(absl::FromChrono(interval)) {}

  void Acquire() {
    while (!TryPass()) absl::SleepFor(interval_ / 10);
  }

  void Stop() {}

 private:
  bool TryPass() {
    const absl::MutexLock lock(&mu_);
    const absl::Time now = absl::Now();
    if (now - last_ < interval_ * 0.8) return false;
    last_ = now;
    return true;
  }

  const absl::Duration interval_;
  absl::Mutex mu_;
  absl::Time last_ = absl::InfinitePast();
};

}  // namespace kata

#endif  // GRADERS_LEAKY_BUCKET_RIGHT_HASTY_POLLING_H_
