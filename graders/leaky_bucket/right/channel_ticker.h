// The Go answer, line for line: at each tick a thread offers a permit on an unbuffered channel, and
// drops it if no caller is receiving.
//
// Breaks: C5

#ifndef GRADERS_LEAKY_BUCKET_RIGHT_CHANNEL_TICKER_H_
#define GRADERS_LEAKY_BUCKET_RIGHT_CHANNEL_TICKER_H_

#include <chrono>
#include <condition_variable>
#include <mutex>
#include <stop_token>
#include <thread>

#include "kata/channel.h"

namespace kata {

class LeakyBucket {
 public:
  explicit LeakyBucket(std::chrono::nanoseconds interval)
      : ticker_([this, interval](const std::stop_token& stop) { Tick(interval, stop); }) {}

  void Acquire() { permits_.Receive().IgnoreError(); }

  void Stop() { ticker_.request_stop(); }

 private:
  struct Permit {};

  void Tick(std::chrono::nanoseconds interval, const std::stop_token& stop) {
    std::mutex mu;
    std::condition_variable_any timer;
    std::unique_lock lock(mu);
    auto tick = std::chrono::steady_clock::now() + interval;
    while (!timer.wait_until(lock, stop, tick, [&] { return stop.stop_requested(); })) {
      permits_.TrySend(Permit()).IgnoreError();
      while (tick <= std::chrono::steady_clock::now()) tick += interval;
    }
  }

  Channel<Permit> permits_;
  std::jthread ticker_;
};

}  // namespace kata

#endif  // GRADERS_LEAKY_BUCKET_RIGHT_CHANNEL_TICKER_H_
