// As one would write it in Go: atomic counters, min permanent workers, and a dispatcher that hands
// tasks over on a second, unbuffered channel. A task that finds no receiver there starts a
// temporary worker. At the maximum the dispatcher tries again every 5 ms, and Stop drops the task
// that it holds. Threads are joined only by Stop.
//
// Breaks: E11 E15

#ifndef KATA_ELASTIC_POOL_H_
#define KATA_ELASTIC_POOL_H_

#include <algorithm>
#include <atomic>
#include <chrono>
#include <stop_token>
#include <thread>
#include <utility>
#include <vector>

#include "absl/functional/any_invocable.h"
#include "absl/status/statusor.h"
#include "kata/channel.h"

namespace kata {

class ElasticPool {
 public:
  using Task = absl::AnyInvocable<void()>;

  ElasticPool(int min_workers, int max_workers, std::chrono::nanoseconds idle_timeout,
              Channel<Task>& tasks)
      : min_(min_workers),
        max_(std::max(min_workers, max_workers)),
        idle_timeout_(idle_timeout),
        tasks_(tasks) {}
  ~ElasticPool() {
    if (dispatcher_.joinable()) Stop();
  }

  void Start() {
    for (int i = 0; i < min_; ++i) {
      CountWorker();
      workers_.emplace_back([this] { WorkUntilStopped(); });
    }
    dispatcher_ = std::thread([this] { Dispatch(); });
  }

  void Stop() {
    stop_.request_stop();
    dispatcher_.join();
    for (std::thread& worker : workers_) worker.join();
  }

  int Peak() const { return peak_; }
  int Active() const { return active_; }

 private:
  // Only one thread adds workers at a time. The peak rises first, so it is never behind.
  void CountWorker() {
    int active = active_;
    do {
      if (active >= peak_) peak_ = active + 1;
    } while (!active_.compare_exchange_weak(active, active + 1));
  }

  void Dispatch() {
    while (true) {
      absl::StatusOr<Task> task = tasks_.Receive(stop_.get_token());
      if (!task.ok()) return;
      while (!Place(*task)) {
        if (stop_.stop_requested()) return;
        std::this_thread::sleep_for(std::chrono::milliseconds(5));
      }
    }
  }

  bool Place(Task& task) {
    if (handoff_.TrySend(std::move(task)).ok()) return true;
    if (active_ >= max_) return false;
    CountWorker();
    // NOLINTNEXTLINE(bugprone-use-after-move): a failed TrySend leaves the task alone.
    workers_.emplace_back([this, first = std::move(task)]() mutable {
      first();
      WorkUntilIdle();
    });
    return true;
  }

  void WorkUntilStopped() {
    while (true) {
      absl::StatusOr<Task> task = handoff_.Receive(stop_.get_token());
      if (!task.ok()) break;
      (*task)();
    }
    --active_;
  }

  void WorkUntilIdle() {
    while (true) {
      absl::StatusOr<Task> task = handoff_.ReceiveFor(idle_timeout_, stop_.get_token());
      if (!task.ok()) break;
      (*task)();
    }
    --active_;
  }

  const int min_;
  const int max_;
  const std::chrono::nanoseconds idle_timeout_;
  Channel<Task>& tasks_;
  Channel<Task> handoff_;
  std::stop_source stop_;
  std::atomic<int> active_ = 0;
  std::atomic<int> peak_ = 0;
  std::vector<std::thread> workers_;  // The dispatcher's, from Start until it is joined.
  std::thread dispatcher_;
};

}  // namespace kata

#endif  // KATA_ELASTIC_POOL_H_
