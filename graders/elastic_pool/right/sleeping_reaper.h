// Workers have no timers. Each waits on a semaphore of its own, on a stack of idle workers, and a
// reaper that sleeps for one idle timeout at a time dismisses those that have been there too long.
// Stop waits for that sleep to end. A feeder empties the channel into a queue with no bound, which
// Stop drops. Threads come from std::async.
//
// Breaks: E11 C5

#ifndef KATA_ELASTIC_POOL_H_
#define KATA_ELASTIC_POOL_H_

#include <algorithm>
#include <chrono>
#include <deque>
#include <future>
#include <list>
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
    if (feeder_.valid()) Stop();
  }

  void Start() {
    const std::lock_guard lock(mu_);
    for (int i = 0; i < min_; ++i) AddWorker();
    feeder_ = std::async(std::launch::async, [this] { Feed(); });
    reaper_ = std::async(std::launch::async, [this] { Reap(); });
  }

  void Stop() {
    stop_.request_stop();
    feeder_.get();
    {
      std::deque<Task> dropped;  // Destroyed after the unlock, as their captures may call Active.
      const std::lock_guard lock(mu_);
      dropped.swap(queue_);
      stopping_ = true;
      while (!idle_.empty()) DismissOldest();
    }
    reaper_.get();
    for (Worker& worker : workers_) worker.thread.get();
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
    std::binary_semaphore wake{0};
    Task task;  // Empty at a wake-up that dismisses the worker.
    Clock::time_point idle_since;
    bool dismissed = false;
    std::future<void> thread;
  };

  // These three require mu_.
  void AddWorker() {
    peak_ = std::max(peak_, ++active_);
    Worker& worker = workers_.emplace_back();
    Park(worker);
    worker.thread = std::async(std::launch::async, [this, &worker] { Work(worker); });
  }
  void Park(Worker& worker) {
    worker.idle_since = Clock::now();
    idle_.push_back(&worker);
  }
  void DismissOldest() {
    --active_;
    idle_.front()->dismissed = true;
    idle_.front()->wake.release();
    idle_.pop_front();
  }

  void Feed() {
    while (true) {
      absl::StatusOr<Task> task = tasks_.Receive(stop_.get_token());
      if (!task.ok()) return;
      const std::lock_guard lock(mu_);
      if (idle_.empty() && active_ < max_) AddWorker();
      if (idle_.empty()) {
        queue_.push_back(*std::move(task));
        continue;
      }
      idle_.back()->task = *std::move(task);
      idle_.back()->wake.release();
      idle_.pop_back();
    }
  }

  void Work(Worker& worker) {
    for (worker.wake.acquire(); worker.task != nullptr; worker.wake.acquire()) {
      std::exchange(worker.task, nullptr)();
      const std::lock_guard lock(mu_);
      if (queue_.empty()) {
        Park(worker);
        if (stopping_) DismissOldest();
      } else {
        worker.task = std::move(queue_.front());
        queue_.pop_front();
        worker.wake.release();
      }
    }
  }

  void Reap() {
    while (!stop_.stop_requested()) {
      std::this_thread::sleep_for(idle_timeout_);
      const std::lock_guard lock(mu_);
      while (active_ > min_ && !idle_.empty() &&
             Clock::now() - idle_.front()->idle_since >= idle_timeout_) {
        DismissOldest();
      }
      // A dismissed worker does not lock again, so it can be joined here.
      workers_.remove_if([](Worker& worker) {
        if (worker.dismissed) worker.thread.get();
        return worker.dismissed;
      });
    }
  }

  const int min_;
  const int max_;
  const std::chrono::nanoseconds idle_timeout_;
  Channel<Task>& tasks_;
  std::stop_source stop_;
  std::future<void> feeder_;
  std::future<void> reaper_;

  mutable std::mutex mu_;  // Guards the members below.
  std::list<Worker> workers_;
  std::deque<Worker*> idle_;
  std::deque<Task> queue_;
  int active_ = 0;
  int peak_ = 0;
  bool stopping_ = false;
};

}  // namespace kata

#endif  // KATA_ELASTIC_POOL_H_
