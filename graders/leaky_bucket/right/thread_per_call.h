// Each call starts a thread that waits for the thread of the call before, and then for an interval.
// So every caller waits a whole interval, even on an idle bucket.

#ifndef GRADERS_LEAKY_BUCKET_RIGHT_THREAD_PER_CALL_H_
#define GRADERS_LEAKY_BUCKET_RIGHT_THREAD_PER_CALL_H_

#include <chrono>
#include <future>
#include <mutex>
#include <thread>
#include <utility>

namespace kata {

class LeakyBucket {
 public:
  explicit LeakyBucket(std::chrono::nanoseconds interval) : interval_(interval) {}

  void Acquire() {
    std::promise<void> passed;
    std::future<void> before = passed.get_future();
    {
      const std::lock_guard lock(mu_);
      std::swap(before, last_);
    }
    const std::jthread timer([&] {
      if (before.valid()) before.wait();
      std::this_thread::sleep_for(interval_);
      passed.set_value();
    });
  }

  void Stop() {}

 private:
  const std::chrono::nanoseconds interval_;
  std::mutex mu_;
  std::future<void> last_;
};

}  // namespace kata

#endif  // GRADERS_LEAKY_BUCKET_RIGHT_THREAD_PER_CALL_H_
