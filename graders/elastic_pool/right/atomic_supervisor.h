// Workers receive for themselves: min permanent ones with no timer, and temporary ones. Every 5 ms
// a supervisor looks at two atomic counts, and if all are busy it tries the channel and starts a
// worker for what it finds. Threads are joined only by Stop. Written from the statement alone.
//
// Breaks: E15 C5

#ifndef KATA_ELASTIC_POOL_H_
#define KATA_ELASTIC_POOL_H_

#include <algorithm>
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <mutex>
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
  ~ElasticPool() { Stop(); }

  void Start() {
    for (int i = 0; i < min_; ++i) AddWorker(nullptr);
    supervisor_ = std::thread([this] { Supervise(); });
  }

  void Stop() {
    stop_.request_stop();
    if (supervisor_.joinable()) supervisor_.join();
    workers_.clear();
  }

  int Peak() const {
    const int active = active_;  // The peak may not have caught up with it yet.
    return std::max(active, peak_.load());
  }

  int Active() const { return active_; }

 private:
  void Supervise() {
    std::mutex mu;
    std::condition_variable_any timer;
    std::unique_lock lock(mu);
    while (!stop_.stop_requested()) {
      if (TryGrow()) continue;
      timer.wait_for(lock, stop_.get_token(), std::chrono::milliseconds(5), [] { return false; });
    }
  }

  bool TryGrow() {
    if (busy_ < active_ || active_ >= max_) return false;
    absl::StatusOr<Task> task = tasks_.TryReceive();
    if (!task.ok()) return false;
    AddWorker(*std::move(task));
    return true;
  }

  // A worker that is given no first task is permanent.
  void AddWorker(Task first) {
    RaisePeak(++active_);
    workers_.emplace_back([this, first = std::move(first)]() mutable { Work(std::move(first)); });
  }

  void Work(Task first) {
    const bool permanent = first == nullptr;
    if (!permanent) Run(first);
    while (true) {
      absl::StatusOr<Task> task = permanent ? tasks_.Receive(stop_.get_token())
                                            : tasks_.ReceiveFor(idle_timeout_, stop_.get_token());
      if (!task.ok()) break;
      Run(*task);
    }
    int active = active_;
    do {
      RaisePeak(active);  // Before the count falls, or Peak would fall with it.
    } while (!active_.compare_exchange_weak(active, active - 1));
  }

  void Run(Task& task) {
    ++busy_;
    task();
    --busy_;
  }

  void RaisePeak(int active) {
    int peak = peak_;
    while (peak < active && !peak_.compare_exchange_weak(peak, active)) {
    }
  }

  const int min_;
  const int max_;
  const std::chrono::nanoseconds idle_timeout_;
  Channel<Task>& tasks_;
  std::stop_source stop_;
  std::atomic<int> active_ = 0;
  std::atomic<int> busy_ = 0;
  std::atomic<int> peak_ = 0;
  std::vector<std::jthread> workers_;  // The supervisor's, from Start until it is joined.
  std::thread supervisor_;
};

}  // namespace kata

#endif  // KATA_ELASTIC_POOL_H_
