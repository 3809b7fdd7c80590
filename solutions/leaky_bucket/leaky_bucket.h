// A leaky bucket with no thread: each caller reserves a moment, its slot, and sleeps until then.
//
// Invariants:
//   - Each slot is at least one interval after the one before (L4, L8).
//   - No slot is in the past when it is handed out (L3).
//   - Slots are handed out in the order in which callers come (L7).
//
// Any thread may call Acquire. The bucket may be destroyed once every call has returned, whether or
// not it was stopped.
//
// Example:
//
//   LeakyBucket bucket(std::chrono::milliseconds(10));
//   for (const Request& request : requests) {
//     bucket.Acquire();  // Returns at 10 ms, 20 ms, 30 ms...
//     Send(request);
//   }
//   bucket.Stop();

#ifndef SOLUTIONS_LEAKY_BUCKET_LEAKY_BUCKET_H_
#define SOLUTIONS_LEAKY_BUCKET_LEAKY_BUCKET_H_

#include <algorithm>
#include <chrono>
#include <mutex>
#include <thread>

namespace kata {

class LeakyBucket {
 public:
  explicit LeakyBucket(std::chrono::nanoseconds interval) : interval_(interval) {}

  LeakyBucket(const LeakyBucket&) = delete;
  LeakyBucket& operator=(const LeakyBucket&) = delete;

  // Sleeps unlocked. Otherwise callers would queue on the mutex, which keeps no order (L7).
  void Acquire() { std::this_thread::sleep_until(ReserveSlot()); }

  // With no thread, there is none to wake (L6), to leak (C2) or to outlive the object (C3, C4).
  void Stop() {}

 private:
  // Not system_clock: setting the date back would stall every caller for that long.
  using Clock = std::chrono::steady_clock;

  Clock::time_point ReserveSlot() {
    // One critical section for the read and the write, or two callers get the same slot (L4).
    const std::lock_guard lock(mu_);
    // Without the max, the slots that went unused in a pause would come out as a burst (L3).
    last_slot_ = std::max(last_slot_ + interval_, Clock::now());
    return last_slot_;
  }

  const std::chrono::nanoseconds interval_;  // In whole milliseconds, 100 us would be 0 (L4).
  std::mutex mu_;
  Clock::time_point last_slot_ = Clock::now();  // Guarded by mu_.
};

}  // namespace kata

#endif  // SOLUTIONS_LEAKY_BUCKET_LEAKY_BUCKET_H_
