// No lock: a caller claims the next free moment by compare-and-swap, and sleeps on Abseil's clock.

#ifndef GRADERS_LEAKY_BUCKET_RIGHT_ATOMIC_SLOT_H_
#define GRADERS_LEAKY_BUCKET_RIGHT_ATOMIC_SLOT_H_

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstdint>

#include "absl/time/clock.h"
#include "absl/time/time.h"

namespace kata {

class LeakyBucket {
 public:
  explicit LeakyBucket(std::chrono::nanoseconds interval) : interval_(interval.count()) {}

  void Acquire() {
    const std::int64_t now = absl::GetCurrentTimeNanos();
    std::int64_t next = next_.load();
    std::int64_t slot = 0;
    do {
      slot = std::max(next, now);
    } while (!next_.compare_exchange_weak(next, slot + interval_));
    absl::SleepFor(absl::FromUnixNanos(slot) - absl::Now());
  }

  void Stop() {}

 private:
  const std::int64_t interval_;
  std::atomic<std::int64_t> next_ = 0;
};

}  // namespace kata

#endif  // GRADERS_LEAKY_BUCKET_RIGHT_ATOMIC_SLOT_H_
