// Workers have no timers. A dispatcher gives each task to the worker that went idle last, through
// that worker's semaphore. A reaper dismisses and joins the one that has been idle longest, but
// only after two timeouts, which the rules allow. Written from the statement alone.

#ifndef KATA_ELASTIC_POOL_H_
#define KATA_ELASTIC_POOL_H_

#include <algorithm>
#include <chrono>
#include <condition_variable>
#include <deque>
#include <memory>
#include <mutex>
#include <semaphore>
#include <stop_token>
#include <thread>
#include <utility>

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
    const std::lock_guard lock(mu_);
    for (int i = 0; i < min_; ++i) AddWorker();
    dispatcher_ = std::thread([this] { Dispatch(); });
    reaper_ = std::thread([this] { Reap(); });
  }

  void Stop() {
    std::unique_lock lock(mu_);
    stop_.request_stop();
    lock.unlock();
    changed_.notify_all();
    dispatcher_.join();
    reaper_.join();
    lock.lock();
    changed_.wait(lock, [this] { return std::ssize(idle_) == active_; });
    while (!idle_.empty()) Dismiss();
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
  using Clock = std::chrono::steady_clock;

  struct Worker {
    std::binary_semaphore called{0};
    Task task;  // Empty when the call is a dismissal.
    Clock::time_point idle_since = Clock::now();
    std::jthread thread;
  };

  void Dispatch() {
    while (true) {
      absl::StatusOr<Task> task = tasks_.Receive(stop_.get_token());
      if (!task.ok()) return;
      std::unique_lock lock(mu_);
      changed_.wait(lock, [this] { return !idle_.empty() || active_ < max_; });
      if (idle_.empty()) AddWorker();
      Worker* worker = idle_.back();
      idle_.pop_back();
      worker->task = *std::move(task);
      worker->called.release();
    }
  }

  void Reap() {
    std::unique_lock lock(mu_);
    while (!stop_.stop_requested()) {
      if (active_ <= min_ || idle_.empty()) {
        changed_.wait(lock);
      } else if (const auto due = idle_.front()->idle_since + 2 * idle_timeout_;
                 Clock::now() < due) {
        changed_.wait_until(lock, due);
      } else {
        Dismiss();
      }
    }
  }

  void Work(Worker* self) {
    for (self->called.acquire(); self->task != nullptr; self->called.acquire()) {
      std::exchange(self->task, nullptr)();
      const std::lock_guard lock(mu_);
      self->idle_since = Clock::now();
      idle_.push_back(self);
      changed_.notify_all();
    }
  }

  // Requires mu_.
  void AddWorker() {
    peak_ = std::max(peak_, ++active_);
    Worker* worker = idle_.emplace_back(new Worker);
    worker->thread = std::jthread([this, worker] { Work(worker); });
  }

  // Requires mu_, which an idle worker does not need in order to end.
  void Dismiss() {
    const std::unique_ptr<Worker> worker(idle_.front());
    idle_.pop_front();
    worker->called.release();
    --active_;
  }

  const int min_;
  const int max_;
  const std::chrono::nanoseconds idle_timeout_;
  Channel<Task>& tasks_;
  std::stop_source stop_;

  mutable std::mutex mu_;  // Guards the counts and the idle workers.
  std::condition_variable changed_;
  int active_ = 0;
  int peak_ = 0;
  std::deque<Worker*> idle_;  // The longest idle is first.
  std::thread dispatcher_;
  std::thread reaper_;
};

}  // namespace kata

#endif  // KATA_ELASTIC_POOL_H_
