// A semaphore counts the queued tasks, and a stop adds a permit per worker. Each queue entry is a
// packaged_task that is told whether to run or to report that it was dropped. The workers are
// std::async calls, so StopWaitFor can wait on their futures.
//
// Breaks: W14

#ifndef KATA_WORKER_POOL_H_
#define KATA_WORKER_POOL_H_

#include <algorithm>
#include <atomic>
#include <chrono>
#include <deque>
#include <future>
#include <mutex>
#include <optional>
#include <semaphore>
#include <thread>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "kata/pool_errors.h"

namespace kata {

class WorkerPool {
 public:
  using Task = absl::AnyInvocable<absl::Status()>;

  explicit WorkerPool(int workers) {
    if (workers <= 0) workers = std::max(1, static_cast<int>(std::thread::hardware_concurrency()));
    for (int i = 0; i < workers; ++i) {
      workers_.push_back(std::async(std::launch::async, [this] {
        while (RunNext()) continue;
      }));
    }
  }

  ~WorkerPool() { StopWait().IgnoreError(); }

  absl::Status Submit(Task task) { return Offer(std::move(task)).status(); }

  absl::Status SubmitWait(Task task) {
    absl::StatusOr<std::future<absl::Status>> result = Offer(std::move(task));
    return result.ok() ? result->get() : result.status();
  }

  absl::Status Stop() { return End(/*run_backlog=*/false, std::nullopt); }
  absl::Status StopWait() { return End(/*run_backlog=*/true, std::nullopt); }
  absl::Status StopWaitFor(std::chrono::nanoseconds timeout) {
    return End(/*run_backlog=*/true, std::chrono::steady_clock::now() + timeout);
  }

 private:
  using Entry = std::packaged_task<absl::Status(bool run)>;

  absl::Status Closed() const { return ended_ ? ErrPoolStopped() : ErrPoolStopping(); }

  absl::StatusOr<std::future<absl::Status>> Offer(Task task) {
    if (!task) return ErrTaskRejected();
    Entry entry([task = std::move(task)](bool run) mutable {
      try {
        return run ? task() : ErrPoolStopping();
      } catch (...) {
        return absl::AbortedError("exception");
      }
    });
    std::future<absl::Status> result = entry.get_future();
    {
      const std::lock_guard lock(mu_);
      if (!open_) return Closed();
      entries_.push_back(std::move(entry));
    }
    permits_.release();
    return result;
  }

  bool RunNext() {
    permits_.acquire();
    std::unique_lock lock(mu_);
    if (entries_.empty()) return false;
    Entry entry = std::move(entries_.front());
    entries_.pop_front();
    lock.unlock();
    entry(true);
    return true;
  }

  absl::Status End(bool run_backlog,
                   std::optional<std::chrono::steady_clock::time_point> deadline) {
    std::deque<Entry> dropped;
    {
      const std::lock_guard lock(mu_);
      if (!std::exchange(open_, false)) return Closed();
      if (!run_backlog) dropped.swap(entries_);
    }
    for (Entry& entry : dropped) entry(false);
    permits_.release(std::ssize(workers_));
    for (const std::future<void>& worker : workers_) {
      if (deadline && worker.wait_until(*deadline) == std::future_status::timeout) {
        return absl::DeadlineExceededError("not drained");
      }
      worker.wait();
    }
    ended_ = true;
    return absl::OkStatus();
  }

  std::mutex mu_;  // Guards open_ and entries_.
  bool open_ = true;
  std::deque<Entry> entries_;
  std::atomic<bool> ended_ = false;
  std::counting_semaphore<> permits_{0};
  std::vector<std::future<void>> workers_;  // Last: their destructors wait for the workers.
};

}  // namespace kata

#endif  // KATA_WORKER_POOL_H_
