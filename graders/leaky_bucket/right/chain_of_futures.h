// Each caller waits on a future for the moment when the caller before it left, and sleeps out the
// interval from there. Written from the statement alone.

#ifndef GRADERS_LEAKY_BUCKET_RIGHT_CHAIN_OF_FUTURES_H_
#define GRADERS_LEAKY_BUCKET_RIGHT_CHAIN_OF_FUTURES_H_

#include <chrono>
#include <future>
#include <mutex>
#include <thread>
#include <utility>

namespace kata {

class LeakyBucket {
 public:
  explicit LeakyBucket(std::chrono::nanoseconds interval) : interval_(interval) {
    std::promise<Clock::time_point> made;
    last_ = made.get_future();
    made.set_value(Clock::now());
  }

  void Acquire() {
    std::promise<Clock::time_point> left;
    std::unique_lock lock(mu_);
    std::future<Clock::time_point> before = std::exchange(last_, left.get_future());
    lock.unlock();
    std::this_thread::sleep_until(before.get() + interval_);
    left.set_value(Clock::now());
  }

  void Stop() {}

 private:
  using Clock = std::chrono::steady_clock;

  const std::chrono::nanoseconds interval_;
  std::mutex mu_;
  std::future<Clock::time_point> last_;
};

}  // namespace kata

#endif  // GRADERS_LEAKY_BUCKET_RIGHT_CHAIN_OF_FUTURES_H_
