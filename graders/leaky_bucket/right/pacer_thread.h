// A thread that serves a queue of waiting callers, rests for an interval after each, and sleeps for
// as long as the queue is empty.

#ifndef GRADERS_LEAKY_BUCKET_RIGHT_PACER_THREAD_H_
#define GRADERS_LEAKY_BUCKET_RIGHT_PACER_THREAD_H_

#include <chrono>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <thread>

namespace kata {

class LeakyBucket {
 public:
  explicit LeakyBucket(std::chrono::nanoseconds interval)
      : interval_(interval), pacer_([this] { Pace(); }) {}

  ~LeakyBucket() { Stop(); }

  void Acquire() {
    Waiter self;
    std::unique_lock lock(mu_);
    line_.push_back(&self);
    work_.notify_one();
    self.wake.wait(lock, [&] { return self.released; });
  }

  void Stop() {
    {
      const std::lock_guard lock(mu_);
      stopped_ = true;
    }
    work_.notify_one();
    if (pacer_.joinable()) pacer_.join();
  }

 private:
  struct Waiter {
    std::condition_variable wake;
    bool released = false;
  };

  void Pace() {
    std::unique_lock lock(mu_);
    while (true) {
      work_.wait(lock, [this] { return stopped_ || !line_.empty(); });
      if (stopped_) return;
      Waiter* next = line_.front();
      line_.pop_front();
      next->released = true;
      next->wake.notify_one();
      work_.wait_for(lock, interval_, [this] { return stopped_; });
    }
  }

  const std::chrono::nanoseconds interval_;
  std::mutex mu_;
  std::condition_variable work_;
  std::deque<Waiter*> line_;
  bool stopped_ = false;
  std::thread pacer_;
};

}  // namespace kata

#endif  // GRADERS_LEAKY_BUCKET_RIGHT_PACER_THREAD_H_
