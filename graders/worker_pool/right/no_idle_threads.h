// Threads exist only while there is work: each leaves when it finds the queue empty. A task is
// handed to its thread at birth. A second stop waits for the first. No StopWaitFor. Written from
// the statement alone.
//
// Breaks: W12 W14

#ifndef KATA_WORKER_POOL_H_
#define KATA_WORKER_POOL_H_

#include <algorithm>
#include <condition_variable>
#include <deque>
#include <future>
#include <mutex>
#include <thread>
#include <utility>

#include "kata/pool_errors.h"

namespace kata {

class WorkerPool {
 public:
  using Task = absl::AnyInvocable<absl::Status()>;

  explicit WorkerPool(int workers)
      : limit_(workers > 0 ? workers : std::max(1U, std::thread::hardware_concurrency())) {}
  ~WorkerPool() { StopWait().IgnoreError(); }

  absl::Status Submit(Task task) { return Add({std::move(task), {}}); }

  absl::Status SubmitWait(Task task) {
    Item item{std::move(task), {}};
    std::future<absl::Status> result = item.result.get_future();
    if (absl::Status status = Add(std::move(item)); !status.ok()) return status;
    return result.get();
  }

  absl::Status Stop() { return End(true); }
  absl::Status StopWait() { return End(false); }

 private:
  struct Item {
    Task task;
    std::promise<absl::Status> result;
  };

  absl::Status Add(Item item) {
    if (!item.task) return ErrTaskRejected();
    const std::lock_guard lock(mu_);
    if (closed_) return alive_ > 0 ? ErrPoolStopping() : ErrPoolStopped();
    if (alive_ == limit_) {
      queue_.push_back(std::move(item));
    } else {
      ++alive_;
      std::thread(&WorkerPool::Work, this, std::move(item)).detach();
    }
    return absl::OkStatus();
  }

  absl::Status End(bool drop) {
    std::unique_lock lock(mu_);
    const bool first = !std::exchange(closed_, true);
    if (first && drop) {
      for (Item& item : queue_) item.result.set_value(ErrPoolStopping());
      queue_.clear();
    }
    gone_.wait(lock, [this] { return alive_ == 0; });
    return first ? absl::OkStatus() : ErrPoolStopped();
  }

  void Work(Item item) {
    while (true) {
      try {
        item.result.set_value(item.task());
      } catch (...) {
        item.result.set_value(absl::AbortedError("the task threw"));
      }
      const std::lock_guard lock(mu_);
      if (queue_.empty()) {
        if (--alive_ == 0) gone_.notify_all();
        return;
      }
      item = std::move(queue_.front());
      queue_.pop_front();
    }
  }

  const unsigned limit_;
  std::mutex mu_;
  std::condition_variable gone_;
  std::deque<Item> queue_;
  unsigned alive_ = 0;
  bool closed_ = false;
};

}  // namespace kata

#endif  // KATA_WORKER_POOL_H_
