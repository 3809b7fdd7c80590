// The reference's dispatcher on std::mutex and condition variables. It keeps every rule.
//
// absl::Mutex looks at its waiters' conditions on every unlock. Here each change that somebody
// waits for has to be made under the mutex and followed by a notification.

#ifndef KATA_ELASTIC_POOL_H_
#define KATA_ELASTIC_POOL_H_

#include <algorithm>
#include <chrono>
#include <condition_variable>
#include <list>
#include <mutex>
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
        max_(std::max({min_workers, max_workers, 1})),
        idle_timeout_(idle_timeout),
        tasks_(tasks) {}
  ~ElasticPool() {
    if (dispatcher_.joinable()) Stop();
  }

  void Start() {
    const std::lock_guard lock(mu_);
    for (int i = 0; i < min_; ++i) AddWorker();
    dispatcher_ = std::jthread([this](const std::stop_token& stop) { Dispatch(stop); });
  }

  void Stop() {
    dispatcher_.request_stop();
    dispatcher_.join();

    Threads ended;  // Joined on return, after the unlock.
    std::unique_lock lock(mu_);
    stopping_ = true;
    offered_.notify_all();
    left_.wait(lock, [this] { return active_ == 0; });
    ended.swap(ended_);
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
  using Threads = std::list<std::jthread>;

  void Dispatch(const std::stop_token& stop) {
    while (true) {
      absl::StatusOr<Task> task = tasks_.Receive(stop);
      if (!task.ok()) return;
      Threads ended;  // Workers that left since the last task: joined after the unlock (E15).
      std::unique_lock lock(mu_);
      ended.swap(ended_);
      offer_ = *std::move(task);
      if (busy_ == active_ && active_ < max_) AddWorker();
      offered_.notify_one();
      taken_.wait(lock, [this] { return offer_ == nullptr; });
    }
  }

  // Requires mu_.
  void AddWorker() {
    peak_ = std::max(peak_, ++active_);
    const auto seat = workers_.emplace(workers_.end());
    *seat = std::jthread([this, seat] { Work(seat); });
  }

  void Work(Threads::iterator seat) {
    std::unique_lock lock(mu_);
    while (AwaitOffer(lock)) {
      Task task = std::exchange(offer_, nullptr);
      ++busy_;
      taken_.notify_one();
      lock.unlock();
      task();
      task = nullptr;
      lock.lock();
      --busy_;
    }
    --active_;
    ended_.splice(ended_.end(), workers_, seat);
    left_.notify_one();
  }

  // Returns false when the calling worker should leave.
  bool AwaitOffer(std::unique_lock<std::mutex>& lock) {
    const auto called = [this] { return offer_ != nullptr || stopping_; };
    // With a predicate, wait_for keeps one deadline across spurious wake-ups (E6), and looks once
    // more after the timeout, so it sees a task that came at the last instant (E3).
    if (!offered_.wait_for(lock, idle_timeout_, called) && active_ <= min_) {
      offered_.wait(lock, called);
    }
    return offer_ != nullptr;
  }

  const int min_;
  const int max_;
  const std::chrono::nanoseconds idle_timeout_;
  Channel<Task>& tasks_;

  mutable std::mutex mu_;  // Guards all below but dispatcher_.
  std::condition_variable offered_;
  std::condition_variable taken_;
  std::condition_variable left_;
  Task offer_;
  int active_ = 0;
  int busy_ = 0;
  int peak_ = 0;
  bool stopping_ = false;
  Threads workers_;
  Threads ended_;
  std::jthread dispatcher_;
};

}  // namespace kata

#endif  // KATA_ELASTIC_POOL_H_
