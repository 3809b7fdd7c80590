// Nobody is ever woken: workers, waiters and the stop call all look again every 10 ms. A worker
// takes at most one task per look.
//
// Breaks: W14 C5

#ifndef KATA_WORKER_POOL_H_
#define KATA_WORKER_POOL_H_

#include <algorithm>
#include <atomic>
#include <chrono>
#include <deque>
#include <memory>
#include <mutex>
#include <stop_token>
#include <thread>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "kata/pool_errors.h"

namespace kata {

class WorkerPool {
 public:
  using Task = absl::AnyInvocable<absl::Status()>;

  explicit WorkerPool(int workers) {
    if (workers <= 0) workers = std::max(1, static_cast<int>(std::thread::hardware_concurrency()));
    for (int i = 0; i < workers; ++i) {
      threads_.emplace_back([this](const std::stop_token& quit) {
        while (!quit.stop_requested()) {
          Step();
          std::this_thread::sleep_for(kPeriod);
        }
      });
    }
  }

  ~WorkerPool() {
    StopWait().IgnoreError();
    while (unfinished_ > 0) std::this_thread::sleep_for(kPeriod);
  }

  absl::Status Submit(Task task) { return Add(std::make_shared<Entry>(std::move(task))); }

  absl::Status SubmitWait(Task task) {
    const auto entry = std::make_shared<Entry>(std::move(task));
    if (absl::Status status = Add(entry); !status.ok()) return status;
    while (!entry->done) std::this_thread::sleep_for(kPeriod);
    return entry->status;
  }

  absl::Status Stop() { return Close(true, Clock::time_point::max()); }
  absl::Status StopWait() { return Close(false, Clock::time_point::max()); }
  absl::Status StopWaitFor(std::chrono::nanoseconds timeout) {
    return Close(false, Clock::now() + timeout);
  }

 private:
  using Clock = std::chrono::steady_clock;
  static constexpr std::chrono::milliseconds kPeriod{10};

  struct Entry {
    explicit Entry(Task work) : task(std::move(work)) {}
    Task task;
    absl::Status status = ErrPoolStopping();
    std::atomic<bool> done = false;
  };

  absl::Status Add(std::shared_ptr<Entry> entry) {
    const std::lock_guard lock(mu_);
    if (!refusal_.ok()) return refusal_;
    if (!entry->task) return ErrTaskRejected();
    ++unfinished_;
    entries_.push_back(std::move(entry));
    return absl::OkStatus();
  }

  void Step() {
    std::unique_lock lock(mu_);
    if (entries_.empty()) return;
    const std::shared_ptr<Entry> entry = std::move(entries_.front());
    entries_.pop_front();
    lock.unlock();
    try {
      entry->status = entry->task();
    } catch (...) {
      entry->status = absl::UnknownError("exception");
    }
    entry->done = true;
    --unfinished_;
  }

  absl::Status Close(bool drop, Clock::time_point deadline) {
    std::unique_lock lock(mu_);
    if (!refusal_.ok()) return refusal_;
    refusal_ = ErrPoolStopping();
    for (; drop && !entries_.empty(); entries_.pop_front()) {
      entries_.front()->done = true;
      --unfinished_;
    }
    lock.unlock();
    while (unfinished_ > 0) {
      if (Clock::now() >= deadline) return absl::DeadlineExceededError("not drained");
      std::this_thread::sleep_for(kPeriod);
    }
    threads_.clear();
    lock.lock();
    refusal_ = ErrPoolStopped();
    return absl::OkStatus();
  }

  std::mutex mu_;  // Guards refusal_ and entries_.
  absl::Status refusal_;
  std::deque<std::shared_ptr<Entry>> entries_;
  std::atomic<int> unfinished_ = 0;
  std::vector<std::jthread> threads_;
};

}  // namespace kata

#endif  // KATA_WORKER_POOL_H_
