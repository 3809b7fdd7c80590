// An elastic pool. One dispatcher receives the tasks and offers them to the workers, one at a time.
//
// Whenever mu_ is free, between Start and Stop:
//   1. min_ <= Size() <= max_, and Size() <= peak_.
//   2. If a task is on offer, some worker is not busy, or the pool is at its maximum.
//   3. The offer is the only task that has left the channel and has no worker.

#ifndef KATA_ELASTIC_POOL_H_
#define KATA_ELASTIC_POOL_H_

#include <algorithm>
#include <chrono>
#include <list>
#include <stop_token>
#include <thread>
#include <utility>

#include "absl/base/thread_annotations.h"
#include "absl/functional/any_invocable.h"
#include "absl/status/statusor.h"
#include "absl/synchronization/mutex.h"
#include "absl/time/time.h"
#include "kata/channel.h"

namespace kata {

class ElasticPool {
 public:
  using Task = absl::AnyInvocable<void()>;

  ElasticPool(int min_workers, int max_workers, std::chrono::nanoseconds idle_timeout,
              Channel<Task>& tasks)
      : min_(min_workers),
        // Below min, Start itself would pass it (E9). At 0, Stop would wait for ever on an offer.
        max_(std::max({min_workers, max_workers, 1})),
        idle_timeout_(absl::FromChrono(idle_timeout)),
        tasks_(tasks) {}
  ElasticPool(const ElasticPool&) = delete;
  ElasticPool& operator=(const ElasticPool&) = delete;
  ~ElasticPool() {
    if (dispatcher_.joinable()) Stop();  // Or the workers would never be told to leave (C4).
  }

  void Start() {
    absl::MutexLock lock(&mu_);
    while (Size() < min_) AddWorker();
    dispatcher_ = std::jthread([this](const std::stop_token& stop) { Dispatch(stop); });
  }

  void Stop() {
    // The dispatcher ends first. Workers that went before it would strand its last task (E11).
    dispatcher_.request_stop();
    dispatcher_.join();

    std::jthread last;  // Joined on return, after the unlock (C2).
    absl::MutexLock lock(&mu_);
    stopping_ = true;
    mu_.Await(absl::Condition(this, &ElasticPool::AllLeft));  // Frees mu_ meanwhile (E10).
    last = std::move(last_to_leave_);
  }

  int Peak() const {
    absl::MutexLock lock(&mu_);
    return peak_;
  }

  int Active() const {
    absl::MutexLock lock(&mu_);
    return Size();
  }

 private:
  using Seat = std::list<std::jthread>::iterator;

  void Dispatch(const std::stop_token& stop) {
    while (true) {
      absl::StatusOr<Task> task = tasks_.Receive(stop);
      if (!task.ok()) return;  // Closed counts too: a retry would spin (E14).
      absl::MutexLock lock(&mu_);
      offer_ = *std::move(task);
      if (busy_ == Size() && Size() < max_) AddWorker();
      // Receiving ahead would build a backlog that Stop must either run (E8) or lose (E11).
      mu_.Await(absl::Condition(this, &ElasticPool::OfferTaken));
    }
  }

  // A worker counts from here, not from when its thread first runs, which may be much later (E1).
  void AddWorker() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mu_) {
    const auto seat = workers_.emplace(workers_.end());
    *seat = std::jthread([this, seat] { Work(seat); });
    peak_ = std::max(peak_, Size());
  }

  void Work(Seat seat) {
    std::jthread previous;  // Joined on return, after the unlock.
    absl::MutexLock lock(&mu_);
    while (AwaitOffer()) {
      Task task = std::exchange(offer_, nullptr);
      ++busy_;  // In the same step, or the next task would count on this worker too (E3).
      mu_.Unlock();
      task();
      task = nullptr;  // Its captures' destructors may call Active (E10).
      mu_.Lock();
      --busy_;
    }
    // Still under the lock that decided it. Otherwise the dispatcher could count on a worker that
    // is going (E3), or several could go when there is room for one to (E4).
    // No thread can join itself, so each joins the one that left before it (E15).
    previous = std::exchange(last_to_leave_, std::move(*seat));
    workers_.erase(seat);
  }

  // Returns false when the calling worker should leave.
  bool AwaitOffer() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mu_) {
    const absl::Condition called(this, &ElasticPool::OfferOrStop);
    // The size is read after the wait, since others may have left during it (E4). A worker that
    // has to stay needs no timer (C5): the pool cannot grow while this one is idle.
    if (!mu_.AwaitWithTimeout(called, idle_timeout_) && Size() <= min_) mu_.Await(called);
    return !OfferTaken();
  }

  int Size() const ABSL_SHARED_LOCKS_REQUIRED(mu_) { return static_cast<int>(workers_.size()); }
  bool AllLeft() const ABSL_SHARED_LOCKS_REQUIRED(mu_) { return workers_.empty(); }
  bool OfferTaken() const ABSL_SHARED_LOCKS_REQUIRED(mu_) { return offer_ == nullptr; }
  bool OfferOrStop() const ABSL_SHARED_LOCKS_REQUIRED(mu_) { return !OfferTaken() || stopping_; }

  const int min_;
  const int max_;
  const absl::Duration idle_timeout_;
  Channel<Task>& tasks_;

  mutable absl::Mutex mu_;
  Task offer_ ABSL_GUARDED_BY(mu_);
  int busy_ ABSL_GUARDED_BY(mu_) = 0;
  int peak_ ABSL_GUARDED_BY(mu_) = 0;
  bool stopping_ ABSL_GUARDED_BY(mu_) = false;
  std::list<std::jthread> workers_ ABSL_GUARDED_BY(mu_);
  std::jthread last_to_leave_ ABSL_GUARDED_BY(mu_);
  std::jthread dispatcher_;
};

}  // namespace kata

#endif  // KATA_ELASTIC_POOL_H_
