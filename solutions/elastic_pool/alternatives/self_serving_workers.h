// No dispatcher: the workers receive for themselves, and their threads are detached.
//
// A busy worker cannot see the channel, so below the maximum one worker must always be listening.
// Whoever takes a task and leaves nobody listening starts a spare. The spare comes before the task
// that needs it (E12), and a pool with no workers has nobody to listen (E13).
//
// Breaks: E12 E13

#ifndef KATA_ELASTIC_POOL_H_
#define KATA_ELASTIC_POOL_H_

#include <algorithm>
#include <chrono>
#include <condition_variable>
#include <mutex>
#include <stop_token>
#include <thread>

#include "absl/functional/any_invocable.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "kata/channel.h"

namespace kata {

class ElasticPool {
 public:
  using Task = absl::AnyInvocable<void()>;

  ElasticPool(int min_workers, int max_workers, std::chrono::nanoseconds idle_timeout,
              Channel<Task>& tasks)
      : min_(min_workers),
        max_(std::max({min_workers, max_workers, 1})),
        idle_timeout_(idle_timeout),
        tasks_(tasks) {}
  ~ElasticPool() { Stop(); }

  void Start() {
    const std::lock_guard lock(mu_);
    for (int i = 0; i < min_; ++i) AddWorker();
  }

  void Stop() {
    stop_.request_stop();
    std::unique_lock lock(mu_);
    left_.wait(lock, [this] { return active_ == 0; });
  }

  int Peak() const {
    const std::lock_guard lock(mu_);
    return peak_;
  }

  int Active() const {
    const std::lock_guard lock(mu_);
    return active_;
  }

 private:
  // Requires mu_.
  void AddWorker() {
    peak_ = std::max(peak_, ++active_);
    std::thread([this] { Work(); }).detach();
  }

  void Work() {
    bool timed = true;
    while (true) {
      absl::StatusOr<Task> task = timed ? tasks_.ReceiveFor(idle_timeout_, stop_.get_token())
                                        : tasks_.Receive(stop_.get_token());
      // A worker that may not leave needs no timer: the others have theirs (C5).
      timed = task.ok();
      if (task.ok()) {
        Run(*task);
      } else if (TryLeave(task.status())) {
        return;
      }
    }
  }

  void Run(Task& task) {
    std::unique_lock lock(mu_);
    if (++busy_ == active_ && active_ < max_) AddWorker();
    lock.unlock();
    task();
    lock.lock();
    --busy_;
  }

  bool TryLeave(const absl::Status& reason) {
    const std::lock_guard lock(mu_);
    // The last listener stays, or nobody would notice the next task (E3).
    const bool needed = active_ <= min_ || active_ - busy_ == 1;
    if (absl::IsDeadlineExceeded(reason) && needed) return false;
    --active_;
    left_.notify_one();  // Under the lock: once that is free, the pool may be destroyed (C3).
    return true;
  }

  const int min_;
  const int max_;
  const std::chrono::nanoseconds idle_timeout_;
  Channel<Task>& tasks_;
  std::stop_source stop_;

  mutable std::mutex mu_;  // Guards the counts.
  std::condition_variable left_;
  int active_ = 0;
  int busy_ = 0;
  int peak_ = 0;
};

}  // namespace kata

#endif  // KATA_ELASTIC_POOL_H_
