// The first caller starts a detached thread, which keeps one promise per tick. Stop only sets a
// flag. The thread shares the ownership of its state, so it may outlive the bucket by one sleep.
//
// Breaks: C5

#ifndef GRADERS_LEAKY_BUCKET_RIGHT_DETACHED_TICKER_H_
#define GRADERS_LEAKY_BUCKET_RIGHT_DETACHED_TICKER_H_

#include <chrono>
#include <deque>
#include <future>
#include <memory>
#include <mutex>
#include <thread>

namespace kata {

class LeakyBucket {
 public:
  explicit LeakyBucket(std::chrono::nanoseconds interval) : interval_(interval) {}

  ~LeakyBucket() { Stop(); }

  void Acquire() {
    std::call_once(started_, [this] { std::thread(Tick, state_, interval_).detach(); });
    std::unique_lock lock(state_->mu);
    const std::future<void> turn = state_->line.emplace_back().get_future();
    lock.unlock();
    turn.wait();
  }

  void Stop() {
    const std::lock_guard lock(state_->mu);
    state_->stopped = true;
  }

 private:
  struct State {
    std::mutex mu;
    std::deque<std::promise<void>> line;
    bool stopped = false;
  };

  static void Tick(const std::shared_ptr<State>& state, std::chrono::nanoseconds interval) {
    while (true) {
      std::this_thread::sleep_for(interval);
      const std::lock_guard lock(state->mu);
      if (state->stopped) return;
      if (state->line.empty()) continue;
      state->line.front().set_value();
      state->line.pop_front();
    }
  }

  const std::chrono::nanoseconds interval_;
  const std::shared_ptr<State> state_ = std::make_shared<State>();
  std::once_flag started_;
};

}  // namespace kata

#endif  // GRADERS_LEAKY_BUCKET_RIGHT_DETACHED_TICKER_H_
