// A ticker thread sets the pace, as time.Ticker does in the usual Go answer. Callers draw numbered
// tickets, and each tick serves the next ticket, if one has been drawn.
//
// Invariant: served_ <= drawn_, so no tick is ever kept for a caller who has yet to come (L3).
//
// The thread goes on ticking while nobody waits.
// Breaks: C5

#ifndef SOLUTIONS_LEAKY_BUCKET_ALTERNATIVES_TICKER_THREAD_H_
#define SOLUTIONS_LEAKY_BUCKET_ALTERNATIVES_TICKER_THREAD_H_

#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <mutex>
#include <thread>

namespace kata {

class LeakyBucket {
 public:
  explicit LeakyBucket(std::chrono::nanoseconds interval)
      : ticker_([this, interval] { Tick(interval); }) {}

  // Destroying a std::thread that nobody has joined ends the program (C4).
  ~LeakyBucket() { Stop(); }

  void Acquire() {
    std::unique_lock lock(mu_);
    const std::int64_t ticket = ++drawn_;
    // With a predicate, or a spurious wake-up would be a release (L4).
    turn_.wait(lock, [&] { return served_ >= ticket; });
  }

  void Stop() {
    {
      // Under the lock, or the ticker could look at the flag, miss the signal and sleep on (L6).
      const std::lock_guard lock(mu_);
      stopped_ = true;
    }
    stop_.notify_one();
    // Joined, because the thread uses this object, which may be destroyed next (C3).
    if (ticker_.joinable()) ticker_.join();
  }

 private:
  void Tick(std::chrono::nanoseconds interval) {
    std::unique_lock lock(mu_);
    // A wait and not a sleep, which Stop could not cut short (L6).
    while (!stop_.wait_for(lock, interval, [this] { return stopped_; })) {
      if (served_ == drawn_) continue;
      ++served_;
      turn_.notify_all();  // notify_one might wake the holder of some other ticket (C1).
    }
  }

  std::mutex mu_;  // Guards the counts and the flag.
  std::condition_variable turn_;
  std::condition_variable stop_;
  std::int64_t drawn_ = 0;
  std::int64_t served_ = 0;
  bool stopped_ = false;
  std::thread ticker_;  // Last, so that all it uses exists before it starts (C1).
};

}  // namespace kata

#endif  // SOLUTIONS_LEAKY_BUCKET_ALTERNATIVES_TICKER_THREAD_H_
